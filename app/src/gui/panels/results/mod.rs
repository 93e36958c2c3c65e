//! A run's arrays, as a table, a line or a picture, and how they compare with what was expected.

mod digest;
mod launches;
mod line;
mod picture;
mod points;
mod study;
mod table;

use std::collections::HashMap;

use egui::Ui;
use kiln_engine::array::{HostArray, Shape};
use kiln_engine::ir::DType;
use kiln_engine::run::{Output, Verdict};

use self::digest::Digest;
use self::picture::Colouring;
use self::study::{Studies, Study};
use crate::gui::command::Command;
use crate::gui::document::Run;
use crate::gui::theme::{self, Theme};
use crate::gui::widgets::{self, Button, Icon, prose};
use crate::report::{Record, headline, units, verdict};

#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    Table,
    Line,
    Points,
    Image,
    HeatMap,
}

impl View {
    fn button(self) -> Button<'static> {
        match self {
            View::Table => Button::icon_only(Icon::Table, "Table"),
            View::Line => Button::icon_only(Icon::ChartLine, "Line plot"),
            View::Points => Button::icon_only(Icon::ChartScatter, "Scatter plot"),
            View::Image => Button::icon_only(Icon::Image, "Image"),
            View::HeatMap => Button::icon_only(Icon::Thermometer, "Heat map"),
        }
    }

    fn suits(self, array: &HostArray) -> bool {
        match self {
            View::Table | View::Line => true,
            View::Points => matches!(array.shape(), [_, 2..=4]),
            View::Image => matches!(array.shape(), [_, _] | [_, _, 3 | 4]),
            View::HeatMap => array.shape().len() > 1,
        }
    }

    fn colouring(self) -> Option<Colouring> {
        match self {
            View::Image => Some(Colouring::Image),
            View::HeatMap => Some(Colouring::Heat),
            _ => None,
        }
    }

    /// The view that shows most about an array of this shape.
    fn best_for(array: &HostArray) -> View {
        match *array.shape() {
            [(33..)] => View::Line,
            [(16..), (16..)] if array.dtype() == DType::U8 => View::Image,
            [(8..), (8..), 3 | 4] => View::Image,
            [(16..), (16..)] => View::HeatMap,
            [(33..), 2..=4] => View::Points,
            [(33..), 1] | [1, (33..)] => View::Line,
            [_, _, ..] if array.len() > 256 => View::HeatMap,
            _ => View::Table,
        }
    }
}

/// How one array is being looked at. It outlasts a run.
#[derive(Default)]
struct Lens {
    /// The view that the user picked.
    view: Option<View>,
    table: table::Table,
    zoom: widgets::Zoom,
}

#[derive(Default)]
pub struct Results {
    /// The array that the user picked.
    picked: Option<String>,
    lenses: HashMap<String, Lens>,
    studies: Studies,
    launches: launches::Picker,
}

impl Results {
    pub fn show(&mut self, ui: &mut Ui, run: &Run, commands: &mut Vec<Command>) {
        let record = &run.record;
        self.launches.show(ui, run, commands);
        let Some(output) = self.shown(record).filter(|_| record.duration.is_some()) else {
            self.studies = Studies::default();
            return super::nothing_from(ui, run, Icon::Table, "The kernel has no array arguments.");
        };
        let Output { name, array, .. } = output;
        let lens = self.lenses.entry(name.clone()).or_default();
        let view = lens.view.filter(|view| view.suits(array)).unwrap_or(View::best_for(array));
        let study = self.studies.of(ui, output, view.colouring().filter(|_| !array.is_empty()));

        let mut picked = None;
        let arrays = |ui: &mut Ui, _: &mut ()| {
            egui::ScrollArea::horizontal().show(ui, |ui| {
                let choices =
                    record.outputs.iter().map(|output| (&output.name, chip(ui, output, record)));
                picked = widgets::segmented(ui, &name, choices.collect::<Vec<_>>());
            });
            ui.add_space(4.0);
            widgets::muted(
                ui,
                &study.as_deref().map_or(description(array, None), |it| {
                    description(&it.output.array, Some(&it.digest))
                }),
            );
        };
        widgets::bar(ui, &mut (), arrays, |ui, _| {
            let views = [View::HeatMap, View::Image, View::Points, View::Line, View::Table];
            let choices = views.into_iter().filter(|view| view.suits(array));
            if let Some(clicked) =
                widgets::segmented(ui, &view, choices.map(|it| (it, it.button())))
            {
                lens.view = Some(clicked);
                ui.request_repaint();
            }
        });
        if let Some(name) = picked {
            self.picked = Some(name.clone());
            ui.request_repaint();
        }
        let checked = record.verdicts.iter().find(|verdict| verdict.array == *name);
        if let Some(index) = checked.and_then(|checked| show_verdict(ui, checked)) {
            lens.view = Some(View::Table);
            ui.request_repaint();
            lens.table.go_to(array, index);
        }

        if run.unchecked.contains(name) {
            show_unchecked(ui);
        }

        match (view, study) {
            _ if array.is_empty() => {
                widgets::placeholder(
                    ui,
                    Icon::Table,
                    "An empty array",
                    "It has no elements to show.",
                );
            }
            (View::Table, _) if array.len() == 1 => show_single(ui, output),
            (View::Table, _) => lens.table.show(ui, output, checked),
            (View::Points, _) => points::show(ui, output),
            (View::Line, Some(Study { output, digest, line, .. })) if !output.array.is_empty() => {
                line.show(ui, output, digest, &mut lens.zoom);
            }
            (_, Some(Study { output, digest, picture: Some(picture), .. })) => {
                picture.show(ui, output, digest.all);
            }
            _ => {}
        }
    }

    /// The array that the user picked, or else one that is wrong, or else the kernel's main one.
    fn shown<'a>(&self, record: &'a Record) -> Option<&'a Output> {
        let named = |name: &String| record.outputs.iter().find(|output| output.name == *name);
        let wrong = record.verdicts.iter().find(|verdict| !verdict.passed);
        let main = headline(&record.outputs, |output| (output.returned, output.written));
        (self.picked.as_ref().and_then(named))
            .or_else(|| named(&wrong?.array))
            .or(main.first().copied())
            .or(record.outputs.first())
    }
}

/// A sum or an estimate would be lost in the corner of a table.
fn show_single(ui: &mut Ui, output: &Output) {
    let (room, colours) = (ui.available_rect_before_wrap(), Theme::of(ui));
    let (value, font) = (output.array.get(0).to_string(), theme::strong(34.0));
    let shown = ui.painter().text(
        room.center(),
        egui::Align2::CENTER_CENTER,
        value,
        font,
        colours.text_strong,
    );
    let response = ui.allocate_rect(shown, egui::Sense::hover());
    widgets::describe(&response, egui::Role::Cell, &element(output, 0));
}

/// An array's button, with its verdict if it has one.
fn chip<'a>(ui: &Ui, output: &'a Output, record: &Record) -> Button<'a> {
    let (theme, button) = (Theme::of(ui), Button::new(&output.name));
    match record.verdicts.iter().find(|verdict| verdict.array == output.name) {
        Some(Verdict { passed: true, .. }) => button.icon(Icon::Check).tint(theme.success),
        Some(_) => button.icon(Icon::X).tint(theme.error),
        None => button,
    }
}

fn description(array: &HostArray, digest: Option<&Digest>) -> String {
    let mut text = format!("{} {}", array.dtype(), Shape(array.shape()));
    if let Some(Digest { all, .. }) = digest {
        if let missing @ 1.. = array.len() as u64 - all.count {
            text += &format!(" · {} NaN or infinite", units::count(missing));
        }
        if all.count > 1 {
            let [least, greatest, mean] = [all.least, all.greatest, all.mean()].map(units::number);
            text += &format!(" · {least} to {greatest} · mean {mean}");
        }
    }
    text
}

/// In the verdict's place, so that the picture below does not jump.
fn show_unchecked(ui: &mut Ui) {
    let theme = Theme::of(ui);
    widgets::banner(ui, theme.text_faint, |ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        widgets::icon_label(ui, Icon::CircleDashed, theme.text_muted, |ui| {
            ui.label(prose("`[expect]` is checked when you let go", theme.text_muted));
        });
    });
    ui.add_space(4.0);
}

/// Gives the index of the first mismatch, if the user asks to go to it.
fn show_verdict<'a>(ui: &mut Ui, checked: &'a Verdict) -> Option<&'a [u64]> {
    let theme = Theme::of(ui);
    let (icon, colour) = if checked.passed {
        (Icon::CircleCheck, theme.success)
    } else {
        (Icon::CircleX, theme.error)
    };
    let mut wanted = None;
    widgets::banner(ui, colour, |ui| {
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Min), |ui| {
            if let Some(first) = checked.first.as_ref().filter(|_| !checked.passed)
                && ui.add(Button::new("Go to first").icon(Icon::LocateFixed).outlined()).clicked()
            {
                wanted = Some(&first.index[..]);
            }
            ui.vertical(|ui| {
                ui.spacing_mut().interact_size.y = 0.0;
                widgets::icon_label(ui, icon, colour, |ui| {
                    ui.label(prose(&verdict::summary(checked), theme.text_strong));
                    verdict::details(checked)
                        .iter()
                        .for_each(|line| drop(widgets::muted(ui, line)));
                });
            });
        });
    });
    ui.add_space(4.0);
    wanted
}

/// An element as `a[1, 2] = 3`.
fn element(output: &Output, at: usize) -> String {
    let array = &output.array;
    format!("{}{} = {}", output.name, units::index(&array.index_of(at)), array.get(at))
}

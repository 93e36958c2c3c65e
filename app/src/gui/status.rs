//! What the window says in passing: the status bar, notices, and the target for dropped files.

use std::time::{Duration, Instant};

use egui::{Align2, Area, Frame, Id, Margin, Order, Sense, Stroke, StrokeKind, Ui, Vec2, vec2};
use kiln_engine::launch::files::holds_array;

use super::command::{Action, Command};
use super::dock::Pane;
use super::document::{Document, Run};
use super::runner::Runner;
use super::theme::{self, Theme};
use super::widgets::{self, Button, Icon, prose};
use crate::report::{Phase, device, units};

pub fn show(ui: &mut Ui, document: &Document, runner: &Runner, commands: &mut Vec<Command>) {
    let theme = Theme::of(ui);
    let panel =
        egui::Panel::bottom("status").exact_size(28.0).frame(Frame::new().fill(theme.chrome));
    panel.show(ui, |ui| {
        let left = |ui: &mut Ui, _: &mut Vec<Command>| {
            let (icon, colour, text) = state(ui, document.run.as_ref(), runner);
            widgets::icon(ui, icon, 13.0, colour);
            ui.add_space(2.0);
            ui.add(egui::Label::new(prose(&text, theme.text)).truncate());
            let note = document.run.as_ref().and_then(|run| run.record.note.as_ref());
            if let Some(note) = note {
                widgets::muted(ui, &format!("· {note}"));
            }
        };
        let right = |ui: &mut Ui, commands: &mut Vec<Command>| {
            let times = document.run.as_ref().map(|run| run.record.times).unwrap_or_default();
            for phase in Phase::ALL.into_iter().rev().filter(|&it| times.get(it).is_some()) {
                let text =
                    prose(&format!("{} {}", phase.name(), times.cost(phase)), theme.text_muted);
                if ui.add(egui::Label::new(text).sense(Sense::CLICK)).clicked() {
                    commands.push(Command::Show(Pane::Timings));
                }
                let (_, dot) = ui.allocate_space(Vec2::splat(8.0));
                ui.painter().circle_filled(dot.center(), 3.0, theme.phase(phase));
                ui.add_space(10.0);
            }
        };
        widgets::split(ui, ui.max_rect().shrink2(vec2(theme::PADDING, 0.0)), commands, left, right);
    });
}

fn state(ui: &Ui, run: Option<&Run>, runner: &Runner) -> (Icon, egui::Color32, String) {
    let theme = Theme::of(ui);
    if let Some(waited) = runner.waited() {
        return (Icon::Loader, theme.accent, format!("Running for {:.1} s", waited.as_secs_f64()));
    }
    let Some(Run { number, record, stopped, .. }) = run else {
        return (Icon::Play, theme.text_faint, format!("Press {} to run", Action::Run.keys(ui)));
    };
    let place = record.device.as_ref().map(|info| format!(" on {}", device::short(info)));
    let (place, time) =
        (place.unwrap_or_default(), units::time(record.duration.unwrap_or_default()));
    let (icon, colour, ending) = match (stopped, record.ok) {
        (true, _) => (Icon::Square, theme.warning, format!("was stopped after {time}")),
        (_, true) => (Icon::CircleCheck, theme.success, format!("finished{place} in {time}")),
        (_, false) => (Icon::CircleX, theme.error, format!("failed{place}")),
    };
    (icon, colour, format!("Run {number} {ending}"))
}

/// A message that floats over the panels.
pub struct Notice {
    text: String,
    failure: bool,
    /// With none, it stays until it is dismissed.
    until: Option<Instant>,
}

impl Notice {
    pub fn lasting(text: String) -> Notice {
        Notice { text, failure: false, until: None }
    }

    pub fn passing(text: String) -> Notice {
        Notice {
            until: Some(Instant::now() + Duration::from_millis(2500)),
            ..Notice::lasting(text)
        }
    }

    pub fn failure(text: String) -> Notice {
        Notice { failure: true, ..Notice::lasting(text) }
    }
}

pub fn show_notice(ui: &Ui, slot: &mut Option<Notice>) {
    slot.take_if(|notice| notice.until.is_some_and(|until| until <= Instant::now()));
    let Some(notice) = slot else { return };
    if let Some(until) = notice.until {
        ui.request_repaint_after(until.saturating_duration_since(Instant::now()));
    }
    let theme = Theme::of(ui);
    let (icon, colour) = if notice.failure {
        (Icon::CircleX, theme.error)
    } else {
        (Icon::CircleCheck, theme.success)
    };
    let area = Area::new(Id::unique("notice")).order(Order::Foreground);
    let mut dismissed = false;
    area.anchor(Align2::CENTER_BOTTOM, vec2(0.0, -44.0)).show(ui, |ui| {
        let margin = Margin { left: 12, right: 6, top: 6, bottom: 6 };
        Frame::popup(ui.style()).inner_margin(margin).show(ui, |ui| {
            ui.horizontal(|ui| {
                widgets::icon(ui, icon, theme::ICON_SIZE, colour);
                let mut text = prose(&notice.text, theme.text_strong);
                text.wrap.max_width = 560.0;
                ui.label(ui.painter().layout_job(text));
                dismissed = ui.add(Button::icon_only(Icon::X, "Dismiss")).clicked();
            });
        });
    });
    slot.take_if(|_| dismissed);
}

pub fn show_drop_target(ui: &Ui) {
    // An array's file is aimed at the launch form, which must stay in sight.
    let is_script = |file: &egui::HoveredFile| !file.path.as_deref().is_some_and(holds_array);
    if !ui.input(|input| input.raw.hovered_files.iter().any(is_script)) {
        return;
    }
    let theme = Theme::of(ui);
    let painter = ui.layer_painter(egui::LayerId::new(Order::Foreground, Id::unique("drop")));
    let rect = ui.content_rect().shrink(theme::PADDING);
    let outline = Stroke::new(2.0, theme.accent);
    painter.rect(rect, 10, theme.surface.gamma_multiply(0.85), outline, StrokeKind::Inside);
    let font = theme::strong(18.0);
    painter.text(
        rect.center(),
        Align2::CENTER_CENTER,
        "Drop a script to open it",
        font,
        theme.text_strong,
    );
}

//! Says which of a driver's launches the arrays are from, and asks for another.

use egui::{DragValue, Ui};
use kiln_engine::run::LaunchNumber;

use crate::gui::command::Command;
use crate::gui::document::Run;
use crate::gui::theme::Theme;
use crate::gui::widgets::{self, Button, Icon};
use crate::report::units;

#[derive(Default)]
pub struct Picker {
    /// What the controls say, with the number of the run that they started from.
    picked: Option<(usize, LaunchNumber)>,
}

impl Picker {
    pub fn show(&mut self, ui: &mut Ui, run: &Run, commands: &mut Vec<Command>) {
        let Some((shown, last)) = &run.record.counts else { return };
        if let [LaunchNumber { number: 1, .. }] = last[..] {
            return;
        }
        self.picked.take_if(|(number, _)| *number != run.number);
        let (_, picked) = self.picked.get_or_insert_with(|| (run.number, shown.clone()));
        let controls = |ui: &mut Ui, commands: &mut Vec<Command>| {
            let button = ui.add(Button::new(&picked.kernel).drop_down());
            widgets::describe(
                &button,
                egui::Role::ComboBox,
                &format!("Results of: {}", picked.kernel),
            );
            widgets::menu(&button, 220.0, |ui| {
                for launch in last {
                    if widgets::switch(ui, &launch.kernel, launch.kernel == picked.kernel) {
                        *picked = launch.clone();
                    }
                }
            });
            let most = last.iter().find(|it| it.kernel == picked.kernel).map_or(1, |it| it.number);
            widgets::muted(ui, "launch");
            let theme = Theme::of(ui);
            let idle = &mut ui.visuals_mut().widgets.inactive;
            (idle.weak_bg_fill, idle.bg_stroke) = (theme.field, theme.rule());
            ui.add(DragValue::new(&mut picked.number).range(1..=most))
                .accessible_name("Launch number");
            widgets::muted(ui, &format!("of {}", units::count(most)));
            if picked != shown {
                ui.add_space(4.0);
                let button =
                    ui.add(Button::new("Run again to show it").icon(Icon::Play).outlined());
                if button.on_hover_text("A run keeps the arrays of one launch.").clicked() {
                    commands.push(Command::ShowLaunch(picked.clone()));
                }
            }
        };
        widgets::bar(ui, commands, controls, |_, _| {});
    }
}

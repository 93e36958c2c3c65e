//! Clicks through the real window, with a real worker behind it.

mod driving;
mod editing;
mod files;
mod launching;
mod running;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::{NodeT, Queryable, by};
use egui_kittest::{Harness, Node};
use kiln::gui::{Folders, Setup, Workbench};
use kiln_engine::worker::WorkerCommand;

use crate::home::{Home, eventually};

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

struct Window(Harness<'static, Workbench>);

impl Window {
    fn open(home: &Home, file: Option<&str>) -> Window {
        Window::with_worker(home, file, home.worker())
    }

    fn with_worker(home: &Home, file: Option<&str>, worker: WorkerCommand) -> Window {
        let folders = Folders {
            settings: Some(home.path("settings")),
            recovery: Some(home.path("recovery")),
            data: Some(home.path("data")),
        };
        let device = worker.environment.iter().find(|it| it.0 == "KILN_DEVICE");
        let device =
            device.and_then(|it| it.1.to_str()).filter(|it| !it.is_empty()).map(Into::into);
        let setup = Setup { worker, folders, device, file: file.map(|name| home.path(name)) };
        let builder = Harness::builder().with_size([1440.0, 900.0]);
        let mut window =
            Window(builder.build_eframe(|context| Workbench::new(&context.egui_ctx, setup)));
        window.settle();
        window
    }

    /// Opens the window on `script`, which is saved as `k.py`.
    fn with_script(home: &Home, script: &str) -> Window {
        home.write("k.py", script);
        Window::open(home, Some("k.py"))
    }

    fn settle(&mut self) {
        self.0.run_steps(3);
    }

    fn shows(&self, text: &str) -> bool {
        self.0.query_all_by_label_contains(text).next().is_some()
    }

    #[track_caller]
    fn wait_until(&mut self, what: &str, done: impl Fn(&Window) -> bool) {
        if !eventually(|| {
            self.0.step();
            done(self)
        }) {
            let names = self
                .0
                .query_all(by())
                .filter_map(|node| node.accesskit_node().label().or(node.value()));
            panic!("the window never showed {what:?}, only {:?}", names.collect::<Vec<_>>());
        }
        self.settle();
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) {
        self.wait_until(text, |window| window.shows(text));
    }

    /// Clicks the frontmost control with this name. A final `*` matches any ending.
    #[track_caller]
    fn click(&mut self, name: &str) {
        let named = |label: String| {
            name.strip_suffix('*').map_or(label == name, |start| label.starts_with(start))
        };
        let find = |window: &Window| {
            let mut all =
                window.0.query_all(by()).filter(|node| node.accesskit_node().role() != Role::Label);
            all.rfind(|node| node.accesskit_node().label().is_some_and(named))
                .map(|node| node.rect())
        };
        self.wait_until(name, |window| find(window).is_some());
        self.click_at(find(self).unwrap().center());
    }

    fn click_at(&mut self, place: egui::Pos2) {
        self.0.hover_at(place);
        self.0.drag_at(place);
        self.0.drop_at(place);
        self.settle();
    }

    fn menu(&mut self, menu: &str, item: &str) {
        self.click(menu);
        self.click(item);
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.0.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Types into whatever has the focus.
    fn type_text(&mut self, text: &str) {
        for piece in text.split_inclusive(['\n', '\t']) {
            self.0.event(egui::Event::Text(piece.trim_end_matches(['\n', '\t']).to_owned()));
            match piece.chars().last() {
                Some('\n') => self.0.key_press(Key::Enter),
                Some('\t') => self.0.key_press(Key::Tab),
                _ => {}
            }
        }
        self.settle();
    }

    /// Replaces the text of whatever has the focus.
    fn paste_over(&mut self, text: &str) {
        self.press(Modifiers::COMMAND, Key::A);
        self.0.event(egui::Event::Paste(text.to_owned()));
        self.settle();
    }

    fn field<'a>(&'a self, name: &'a str) -> Node<'a> {
        self.0.get_by_role_and_label(Role::MultilineTextInput, name)
    }

    fn script(&self) -> String {
        self.field("Script").value().unwrap()
    }

    fn rewrite(&mut self, text: &str) {
        self.field("Script").focus();
        self.settle();
        self.paste_over(text);
    }

    fn drop_file(&mut self, path: PathBuf) {
        self.settle();
        self.0.input_mut().dropped_files.push(Arc::new(Dropped(path)));
        self.settle();
    }

    fn choose_device(&mut self, id: &str) {
        self.click("Device: *");
        self.click(&format!("{id} ·*"));
    }
}

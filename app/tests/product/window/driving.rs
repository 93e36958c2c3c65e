//! Scripts that launch their own kernels, in the Python that `KILN_PYTHON` names.

use std::path::PathBuf;
use std::process::Command;

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use kiln_engine::run::driver::default_python;

use super::Window;
use crate::home::{Home, eventually, has_ended};

const MATMUL: &str = include_str!("../../../../samples/drivers/20_numba_matmul.py");

/// `WIDTH` and the types of `x` and `step` are known only when it runs.
const KERNELS: &str = "import numpy as np
from numba import cuda

@cuda.jit
def add(x, step):
    i = cuda.grid(1)
    if i < WIDTH:
        x[i] += step[0] << 1

@cuda.jit
def negate(x):
    x[cuda.grid(1)] *= -1

globals()['WIDTH'] = 4
x = np.arange(4, dtype=np.int16)
";

fn driver(code: &str) -> String {
    format!("{KERNELS}{code}\n")
}

impl Window {
    fn source(&self, language: &str) -> String {
        self.field(&format!("{language} source")).value().unwrap()
    }

    /// Types over whatever is selected, and gives the script's line that has changed.
    fn type_over_selection(&mut self) -> String {
        self.type_text("@@");
        self.script().lines().find(|line| line.contains("@@")).unwrap().to_owned()
    }

    fn choose_python(&mut self, path: &std::path::Path) {
        self.menu("Kernel", "Choose Python*");
        self.paste_over(path.to_str().unwrap());
        self.click("Choose");
    }
}

fn python(home: &Home, arguments: &[&str]) {
    let status = Command::new(default_python()).args(arguments).current_dir(home.path("")).status();
    assert!(status.unwrap().success());
}

#[test]
fn a_pasted_numba_script_runs_unedited_and_fills_every_panel() {
    let home = Home::new();
    let mut window = Window::open(&home, None);
    window.menu("File", "New script*");
    window.rewrite(MATMUL);
    window.wait_for("Types are guessed");
    window.choose_device("opencl:0");
    window.click("Run");
    window.wait_for("Run 1 finished on opencl:0");
    assert_eq!(window.script(), MATMUL);
    assert!(window.shows("Heat map of c") && !window.shows("Problem: "));
    assert!(window.shows("1 launch") && window.shows("6 × 7 blocks of 16 × 16 threads"));
    assert!(window.shows("1 device stage"));
    assert!(window.shows("Upload a device array, 27.3 KiB") && !window.shows("Types are guessed"));
    window.click("CUDA");
    assert!(window.source("CUDA").contains("__shared__ float a_tile"));
    for (panel, words) in [
        ("Output", "Matches NumPy: True"),
        ("Build log", "Translate `matmul`: to OpenCL"),
        ("Timings", "Timings of run 1 on opencl:0"),
    ] {
        window.click(panel);
        assert!(window.shows(words), "{words}");
    }
}

#[test]
fn opening_and_editing_run_nothing_and_mark_only_true_mistakes() {
    let home = Home::new();
    let script = driver("open('ran', 'w')\nadd[1, 4](x, (3,))");
    let mut window = Window::with_script(&home, &script);
    window.wait_for("Run runs all of it in Python");
    assert!(!window.shows("Problem: "));
    window.rewrite(&script.replace("+= step", "+= stpe"));
    window.wait_for("did you mean step?");
    window.rewrite(&script.replace("def add(x, step):", "def add(x, step)"));
    window.wait_for("Problem: syntax error");
    assert!(!home.path("ran").exists());

    window.rewrite(&script);
    window.click("Run");
    window.wait_for("x[3] = 9");
    assert!(home.path("ran").exists() && !window.shows("Problem: "));
}

#[test]
fn thousands_of_launches_are_counted_and_each_kernel_has_its_source() {
    let home = Home::new();
    let script = driver("for _ in range(5001):\n    add[1, 4](x, (0,))\n    negate[1, 4](x)");
    let mut window = Window::with_script(&home, &script);
    window.choose_device("cpu");
    window.click("Run");
    window.wait_for("Run 1 finished");
    assert_eq!(window.0.query_all_by_label_contains("5,001 launches").count(), 2);
    assert!(window.shows("x[3] = -3") && window.shows("The first 20,000 steps"));
    window.click("Kernel: *");
    window.click("add");
    assert!(window.source("OpenCL").contains("add(") && window.source("OpenCL").contains("short"));
    window.click("Kernel: add");
    window.click("negate");
    assert!(window.source("OpenCL").contains("negate("));
}

#[test]
fn results_show_any_launch_on_the_device_that_the_environment_names() {
    let home = Home::new();
    let work =
        "x = cuda.to_device(x)\nfor _ in range(3):\n    add[1, 4](x, (10,))\nnegate[1, 4](x)";
    home.write("k.py", driver(work));
    let mut worker = home.worker();
    worker.environment.insert(0, ("KILN_DEVICE".into(), "OpenCL".into()));
    let mut window = Window::with_worker(&home, Some("k.py"), worker);
    window.wait_for("Device: opencl:0");
    window.click("Run");
    window.wait_for("Run 1 finished on opencl:0");
    assert!(window.shows("x[3] = -63") && !window.shows("Run again to show it"));
    window.click("Results of: negate");
    window.click("add");
    assert!(window.shows("of 3"));
    window.click("Launch number");
    window.paste_over("2");
    window.press(egui::Modifiers::NONE, egui::Key::Enter);
    window.click("Run again to show it");
    window.wait_for("Run 2 finished");
    assert!(window.shows("x[3] = 43") && !window.shows("Run again to show it"));
}

#[test]
fn a_fault_and_a_traceback_lead_to_their_lines() {
    let home = Home::new();
    let mut window = Window::with_script(&home, &driver("negate[1, 5](x)"));
    window.click("Run");
    window.click("Problem: IndexError*");
    assert!(window.type_over_selection().ends_with("*= -1"));

    window.rewrite(&driver("import json\nif True:\n    json.loads('{')"));
    window.click("Run");
    window.wait_for("Problem: JSONDecodeError");
    window.wait_for("line 18, in <module>");
    let link = window.0.get_by_label_contains("line 18, in <module>").rect();
    window.click_at(link.left_center() + egui::vec2(30.0, 0.0));
    assert_eq!(window.type_over_selection(), "    @@");
}

#[test]
fn prints_stream_and_stop_ends_the_driver_and_its_child() {
    let home = Home::new();
    let script = driver(
        "import os, subprocess\nchild = subprocess.Popen(['sleep', '600'])\n\
         open('ids', 'w').write(f'{os.getpid()} {child.pid}')\n\
         while True:\n    print('still going\\n' * 1000, end='')",
    );
    let mut window = Window::with_script(&home, &script);
    window.click("Output");
    window.click("Run");
    window.wait_for("The last 100,000 of");
    assert!(window.shows("still going"));
    let processes: Vec<u32> = home.read("ids").split(' ').map(|id| id.parse().unwrap()).collect();
    assert!(!processes.iter().any(|&id| has_ended(id)));
    window.click("Stop");
    assert!(window.shows("Run 1 was stopped"));
    assert!(eventually(|| processes.iter().all(|&id| has_ended(id))));

    window.rewrite(&driver("print('afresh')"));
    window.press(Modifiers::COMMAND, Key::Enter);
    window.wait_for("afresh");
}

#[test]
fn a_launch_becomes_a_launch_block_and_no_earlier_capture_is_lost() {
    let home = Home::new();
    let mut window = Window::with_script(&home, &driver("add[1, 4](x, (5,))\nnegate[1, 4](x)"));
    std::fs::create_dir_all(home.path("k_launches/negate")).unwrap();
    home.write("k_launches/negate/negate.py", "mine");
    window.click("Run");
    window.wait_for("Run 1 finished");
    window.click("Make a launch block: negate");
    window.wait_for("Saved the launch and its 1 array");
    assert!(window.script().starts_with("# /// launch"));
    assert_eq!(window.script(), home.read("k_launches_2/negate/negate.py"));
    assert_eq!(home.read("k_launches/negate/negate.py"), "mine");
    window.click("Run");
    window.wait_for("x[3] = -13");
}

/// An environment with no packages, and an index whose one wheel leads to the tests' own NumPy.
fn bare_python(home: &Home) -> PathBuf {
    let wheel = r#"
import numpy, pathlib, zipfile
with zipfile.ZipFile("wheels/numpy-2-py3-none-any.whl", "w") as wheel:
    wheel.writestr("numpy.pth", str(pathlib.Path(numpy.__file__).parent.parent))
    wheel.writestr("numpy-2.dist-info/METADATA", "Metadata-Version: 2.1\nName: numpy\nVersion: 2")
    wheel.writestr("numpy-2.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
    wheel.writestr("numpy-2.dist-info/RECORD", "")
"#;
    std::fs::create_dir(home.path("wheels")).unwrap();
    python(home, &["-c", wheel]);
    python(home, &["-m", "venv", "--without-pip", "bare"]);
    home.path("bare")
}

#[test]
fn where_numpy_is_missing_an_environment_is_offered_made_and_remembered() {
    let home = Home::new();
    home.write("k.py", driver("import sys\nprint('in', sys.prefix)"));
    let bare = bare_python(&home);
    let open = || {
        let mut worker = home.worker();
        let index = [("PIP_NO_INDEX", "1".into()), ("PIP_FIND_LINKS", home.path("index").into())];
        worker.environment.extend(index.map(|(name, value)| (name.into(), value)));
        Window::with_worker(&home, Some("k.py"), worker)
    };
    let mut window = open();
    window.choose_python(&home.path("nowhere"));
    assert!(window.shows("there is no Python at"));
    window.click("Cancel");
    window.choose_python(&bare);
    window.click("Run");
    window.click("Make an environment");
    window.wait_for("pip could not install NumPy");
    assert!(window.shows("in the Launch panel, choose Python 3.10"));

    std::fs::rename(home.path("wheels"), home.path("index")).unwrap();
    window.click("Run");
    window.click("Make an environment");
    let own = home.path("data/environment");
    window.wait_for(&format!("in {}", own.display()));
    window.wait_for("Run 3 finished");

    let mut window = open();
    window.click(&format!("Python: {}/bin/python", own.display()));
    window.click("Automatic*");
    assert!(!home.read("settings/settings.toml").contains("python"));
}

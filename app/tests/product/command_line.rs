use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripts::{TRIPLE, with_work};

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn of(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { code: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn prints(self, text: &str) -> Ran {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    fn complains(self, text: &str) -> Ran {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    fn json(self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Calls Kiln in a folder where `script` is `k.py`.
fn kiln(arguments: &str, script: impl AsRef<[u8]>) -> Ran {
    let home = Home::new();
    home.write("k.py", script);
    Ran::of(&mut home.kiln(arguments))
}

#[test]
fn a_run_shows_its_result_verdict_and_times_on_every_device() {
    for device in ["cpu", "opencl", "wgpu"] {
        let ran = kiln(&format!("run k.py --device {device}"), TRIPLE).exits(0);
        let ran = ran.complains(&format!("Running on {device}"));
        let ran = ran
            .prints("y: int32 (6,)\n[ 0  3  6  9 12 15]\nok: `y` is as expected in 6 elements\n");
        assert_eq!(ran.stdout.contains("upload none"), device == "cpu");
        assert_eq!(ran.stdout.contains("s (executor), download"), device == "cpu");
        assert!(!ran.stdout.contains("kernel none") && !ran.stdout.contains("x: int32"));
    }
}

#[test]
fn a_mismatch_gives_the_first_index_the_count_and_the_largest_error() {
    kiln("run k.py --device cpu", with_work("y[i] = min(x[i], 3) * 3"))
        .exits(1)
        .prints("FAILED: `y` differs from [expect] in 2 of 6 elements")
        .prints("first: y[4] is 9, expected 12")
        .prints("largest error: 6, where y[5] is 9, expected 15");
}

#[test]
fn json_holds_the_whole_report_and_nothing_else() {
    let script = with_work("y[i] = x[i] * 3\n        if i == 2:\n            print(\"at\", i)");
    let report = kiln("run k.py --device cpu --set n=2000 --json", &script).exits(0).json();
    assert_eq!(report["printed"], "at 2\n");
    assert_eq!(report["arrays"][1]["shape"], json!([2000]));
    assert_eq!(report["arrays"][1]["preview"], json!([0, 3, 6, 5991, 5994, 5997]));
    assert_eq!(report["verdicts"][0]["passed"], true);
    assert!(report["times"]["kernel"].is_f64() && report["times"]["upload"].is_null());
    kiln("run k.py --device cpu", &script).exits(0).prints("at 2\ny: int32");
}

#[test]
fn save_writes_every_array_even_when_nobody_reads_the_output() {
    let home = Home::new();
    home.write("k.py", TRIPLE);
    let (reader, closed) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = home.kiln("run k.py --device cpu --set n=100001 --save out/deep");
    let status = command.stdout(closed.try_clone().unwrap()).stderr(closed).status().unwrap();
    assert!(status.success());
    for (name, factor) in [("x", 1), ("y", 3)] {
        let file = std::fs::read(home.path(&format!("out/deep/{name}.npy"))).unwrap();
        let values: Vec<u8> = (0..100_001i32).flat_map(|i| (i * factor).to_le_bytes()).collect();
        assert!(file.starts_with(b"\x93NUMPY") && file.ends_with(&values));
    }
}

#[test]
fn a_fault_in_the_script_or_its_run_is_shown_at_its_line() {
    let misspelt = with_work("y[i] = mni(x[i], 3)");
    for command in ["run k.py --device cpu", "translate k.py --to cuda"] {
        let ran = kiln(command, &misspelt).exits(1).complains("k.py:18:16").complains("`min`");
        assert_eq!(ran.stdout, "");
    }
    let report = kiln("translate k.py --to wgsl --json", &misspelt).exits(1).json();
    assert_eq!(report["diagnostics"][0]["line"], 18);
    kiln("run k.py --device cpu", with_work("y[i + 1] = 1")).exits(1).complains("k.py:18:");
}

#[test]
fn a_wrong_call_exits_with_2_and_says_why() {
    for (arguments, cause) in [
        ("run missing.py", "cannot read `missing.py`"),
        ("run .", "cannot read `.`"),
        ("run /dev/zero", "over the limit of 4 MiB"),
        ("run k.py --set n", "as in n=1024"),
        ("run k.py --device abacus", "abacus"),
        ("run k.py --device opencl:99", "opencl:99"),
        ("run k.py --save k.py", "--save"),
        ("run k.py --precision float16", "float32"),
        ("translate k.py --to rust", "wgsl"),
        ("device", "did you mean `devices`?"),
    ] {
        assert_eq!(kiln(arguments, TRIPLE).exits(2).complains(cause).stdout, "");
    }
    kiln("run k.py", b"a = 1\n# caf\xe9\n").exits(2).complains("line 2 of `k.py` is not UTF-8");
}

#[test]
fn the_environment_chooses_a_device_unless_the_call_does() {
    let home = Home::new();
    home.write("k.py", TRIPLE);
    for (arguments, backend) in
        [("run k.py --json", "opencl"), ("run k.py --json --device cpu", "cpu")]
    {
        let report = Ran::of(home.kiln(arguments).env("KILN_DEVICE", "opencl")).exits(0).json();
        assert_eq!(report["device"]["backend"], backend);
    }
}

#[test]
fn translation_prints_each_language_however_the_file_was_saved() {
    let windows = format!("\u{feff}{}", TRIPLE.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (language, mark) in [("opencl", "kernel"), ("cuda", "__global__"), ("wgsl", "@compute")] {
        let call = format!("translate k.py --to {language}");
        let plain = kiln(&call, TRIPLE).exits(0).prints(mark).prints("triple(").stdout;
        assert_eq!(kiln(&call, &windows).stdout, plain);
        assert_eq!(kiln(&call, &utf16).stdout, plain);
    }
}

#[test]
fn the_device_list_says_what_to_install_for_a_missing_driver() {
    let home = Home::new();
    Ran::of(&mut home.kiln("devices"))
        .exits(0)
        .prints("opencl:0")
        .prints("wgpu:0")
        .prints("float64");
    std::fs::create_dir(home.path("none")).unwrap();
    let mut bare = home.kiln("devices");
    bare.env("OCL_ICD_VENDORS", home.path("none"));
    Ran::of(&mut bare).exits(0).prints("opencl     not available\n  why").prints("to use");
    assert_eq!(Ran::of(&mut home.kiln("devices --json")).json()["devices"][0]["id"], "cpu");
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_display_the_window_says_what_is_missing() {
    let ran = Ran::of(Home::new().kiln("").stdin(Stdio::null()));
    ran.exits(1).complains("cannot open the window").complains("DISPLAY");
}

//! How a kernel on `cpu` gets from the executor to machine code.

use std::process::Command;

use serde_json::Value;

use crate::home::{Home, eventually};

/// Long enough in the executor to be built, on any machine.
const BUSY: &str = "\
# /// launch
# threads = 256
# blocks = 64
# args.rounds = 40_000
# args.out = { shape = 16384, dtype = 'int32', fill = 0 }
# expect.out = 'i + 40_000'
# ///
@Urutu('gpu')
def count(rounds, out):
    i = tx + bx * Tx
    for _ in range(rounds):
        out[i] += 1
    out[i] += i
";

fn command(home: &Home, arguments: &str, settings: &[(&str, &str)]) -> Command {
    home.write("k.py", BUSY);
    let mut command = home.kiln(arguments);
    command.env_remove("KILN_CPU_TIER").env_remove("KILN_CC").envs(settings.iter().copied());
    command.env("KILN_CACHE_DIR", home.path("cache"));
    command
}

/// The run's report, in one line.
fn run(home: &Home, settings: &[(&str, &str)]) -> (bool, String) {
    let output = command(home, "run k.py --device cpu --json", settings).output().unwrap();
    (output.status.success(), serde_json::from_slice::<Value>(&output.stdout).unwrap().to_string())
}

#[test]
fn a_hot_kernel_is_built_for_later_runs() {
    let home = Home::new();
    let (passed, report) = run(&home, &[]);
    assert!(passed && report.contains(r#""tiers":["executor"]"#), "{report}");
    let from_cache = [("KILN_CPU_TIER", "native"), ("KILN_CC", "no-such-compiler")];
    assert!(eventually(|| run(&home, &from_cache).1.contains(r#""tiers":["native"]"#)));
}

#[test]
fn without_a_compiler_the_executor_goes_on() {
    let (home, missing) = (Home::new(), ("KILN_CC", "no-such-compiler"));
    assert!(run(&home, &[missing]).0);
    let (passed, report) = run(&home, &[missing, ("KILN_CPU_TIER", "native")]);
    assert!(!passed && report.contains("there is no `no-such-compiler`; install gcc"), "{report}");
    let (passed, report) = run(&home, &[("KILN_CPU_TIER", "fastest")]);
    assert!(!passed && report.contains("KILN_CPU_TIER is `fastest`"), "{report}");
}

#[test]
fn the_printed_c_compiles() {
    let home = Home::new();
    home.write("k.c", command(&home, "translate k.py --to c", &[]).output().unwrap().stdout);
    assert!(home.read("k.c").contains("void kiln_run("));
    let options = ["-march=native", "-Werror=implicit-function-declaration", "-fsyntax-only"];
    assert!(Command::new("cc").args(options).arg(home.path("k.c")).status().unwrap().success());
}

//! The conformance suite, the gallery and seeded random kernels, with all features and with few.

use std::path::Path;
use std::sync::LazyLock;

use kiln_engine::device::Tier;
use kiln_engine::ir::Target;
use kiln_engine::run::{Event, Session};
use kiln_engine::selftest::{Case, Outcome};

use super::{cases, job, oracle, run};

/// `KILN_SEEDS=FIRST,COUNT` tries other random kernels.
static RANDOM: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let seeds = std::env::var("KILN_SEEDS").unwrap_or("0,100".into());
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random {seeds}"));
    std::fs::create_dir_all(&folder).unwrap();
    oracle(["random"].into_iter().chain(seeds.split(',')).chain(folder.to_str()));
    cases(folder)
});

fn written() -> Vec<Case> {
    [cases("tests/conformance"), cases("samples")].concat()
}

/// An Apple or Intel GPU through DirectX or WebGPU, at WebGPU's default limits.
fn laptop(target: &mut Target) {
    *target = Target {
        float64: false,
        int64: false,
        atomics64: false,
        max_threads_per_block: 256,
        max_threads: [256, 256, 64],
        max_blocks: [65_535; 3],
        max_shared_bytes: 16 << 10,
        max_array_bytes: 128 << 20,
        max_arrays: 8,
        may_drive_display: true,
        ..target.clone()
    };
}

/// The same through OpenCL, whose full profile always has 64-bit integers.
fn laptop_with_int64(target: &mut Target) {
    laptop(target);
    target.int64 = true;
}

/// Fails unless each case passes or is refused as it allows. Gives the refused ones' names.
fn refused(cases: &[Case], device: &str, mask: Option<fn(&mut Target)>) -> Vec<String> {
    let mut session = on_tier(Tier::Executor);
    session.set_mask(mask);
    refused_in(session, cases, device)
}

fn refused_in(mut session: Session, cases: &[Case], device: &str) -> Vec<String> {
    let (mut refused, mut failures) = (Vec::new(), Vec::new());
    for case in cases {
        match case.judge(&run(&mut session, &case.job(device))) {
            Outcome::Passed => {}
            Outcome::Refused(_) => {
                refused.push(Path::new(&case.name).file_stem().unwrap().display().to_string());
            }
            Outcome::Failed(why) => failures.push(format!("{}: {why}", case.name)),
        }
    }
    assert!(failures.is_empty(), "{} failed on {device}:\n{}", failures.len(), failures.join("\n"));
    refused
}

#[test]
fn cpython_agrees_with_the_suite() {
    let mut cases = cases("tests/conformance");
    cases.retain(|case| case.source.contains("@Urutu"));
    oracle(["check"].into_iter().chain(cases.iter().map(|it| &*it.name)));
}

#[test]
fn numba_agrees_on_promotions() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("promotions");
    std::fs::create_dir_all(&folder).unwrap();
    oracle(["promotions"].into_iter().chain(folder.to_str()));
    assert_eq!(refused(&cases(folder), "cpu", None), [""; 0]);
}

#[test]
fn suite_on_cpu() {
    assert_eq!(refused(&written(), "cpu", None), [""; 0]);
}

fn on_tier(tier: Tier) -> Session {
    let mut session = Session::new();
    session.set_cpu_tier(Some(tier));
    session
}

#[test]
fn suite_on_the_native_tier() {
    assert_eq!(refused_in(on_tier(Tier::Native), &written(), "cpu"), [""; 0]);
}

#[test]
fn both_tiers_give_the_same_bits_on_random_kernels() {
    let mut sessions = [Tier::Executor, Tier::Native].map(on_tier);
    let mut built = 0;
    for case in RANDOM.iter() {
        let runs = sessions.each_mut().map(|session| run(session, &case.job("cpu")));
        assert_eq!(case.judge(&runs[1]), Outcome::Passed, "{}", case.name);
        assert!(results(&runs[0]) == results(&runs[1]), "{} differs", case.name);
        let is_native = |it: &Event| matches!(it, Event::Launched { tier: Some(Tier::Native), .. });
        assert!(!runs[0].iter().any(is_native));
        built += usize::from(runs[1].iter().any(is_native));
    }
    assert!(built * 10 >= RANDOM.len() * 9, "only {built} ran in the native tier");
}

/// Each element's bits, but none for a NaN, whose sign and payload compilers may change.
fn results(events: &[Event]) -> Vec<Option<u64>> {
    let arrays = events.iter().filter_map(|event| match event {
        Event::Result(output) => Some(&output.array),
        _ => None,
    });
    let elements = arrays.flat_map(|array| (0..array.len()).map(|at| array.get(at)));
    elements.map(|it| Some(it.bits()).filter(|_| !it.as_f64().is_nan())).collect()
}

#[test]
fn suite_on_opencl() {
    assert!(refused(&written(), "opencl", None).contains(&"lock".into()));
}

#[test]
fn suite_on_wgpu() {
    assert!(refused(&written(), "wgpu", None).contains(&"lock".into()));
}

#[test]
fn suite_on_a_laptop() {
    let expected = "atomics_on_64_bits float_parts_float64 int_true_division large_block \
                    large_shared_array lock many_arrays math_float64 numba_float64_literals \
                    numba_threadfence promotion weak_until_met";
    assert_eq!(refused(&written(), "wgpu", Some(laptop)).join(" "), expected);
    assert_eq!(
        refused(&written(), "opencl", Some(laptop_with_int64)).join(" "),
        expected.replace(" numba_threadfence", "")
    );
}

#[test]
fn random_kernels_on_cpu() {
    assert_eq!(refused(&RANDOM, "cpu", None), [""; 0]);
}

#[test]
fn random_kernels_on_opencl() {
    assert!(refused(&RANDOM, "opencl", None).len() <= RANDOM.len() * 3 / 4);
}

#[test]
fn random_kernels_on_wgpu() {
    assert!(refused(&RANDOM, "wgpu", None).len() <= RANDOM.len() * 3 / 4);
    assert!(refused(&RANDOM, "wgpu", Some(laptop)).len() <= RANDOM.len() * 3 / 4);
}

#[test]
fn mistakes_are_reported_at_their_lines() {
    assert_eq!(refused(&cases("tests/errors"), "cpu", None), [""; 0]);
}

#[test]
fn a_case_that_is_wrong_fails() {
    let case = |expect: &str, comment: &str| Case {
        name: "case".into(),
        source: format!(
            "# /// launch\n# threads = 1\n# args.a = [1]\n# {expect}\n# ///\n\
             @Urutu('gpu')\ndef f(a):\n    a[0] = 2  # {comment}\n"
        ),
    };
    let passes = |case: Case| {
        case.judge(&run(&mut Session::new(), &job(&case.source, "cpu"))) == Outcome::Passed
    };
    assert!(passes(case("expect.a = [2]", "")));
    assert!(!passes(case("expect.a = [3]", "")));
    assert!(!passes(case("", "")));
    for comment in ["error: IndexError", "warning: float64", "prints: 2"] {
        assert!(!passes(case("expect.a = [2]", comment)), "{comment}");
    }
}

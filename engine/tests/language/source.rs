//! Generated source and rendered errors, as a reader sees them. `UPDATE_EXPECT=1` rewrites them.

use expect_test::{expect, expect_file};
use kiln_engine::emit::Source;
use kiln_engine::ir::Language;
use kiln_engine::run::translate;

use super::{cases, job, root};

fn sources(script: &str) -> Vec<Source> {
    let translation = translate(&job(script, "cpu"), &Language::ALL);
    assert_eq!(translation.diagnostics, []);
    translation.sources.into_iter().map(|(_, source)| source.unwrap()).collect()
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(root().join(format!("samples/{name}.py"))).unwrap()
}

#[test]
fn generated_source_is_as_recorded() {
    for name in ["05_greyscale", "10_tiled_matmul", "11_reduction", "14_spmv_csr", "18_pipeline"] {
        for (source, extension) in sources(&sample(name)).iter().zip(["cl", "cu", "wgsl"]) {
            expect_file![root().join(format!("tests/source/{name}.{extension}"))]
                .assert_eq(&source.text);
        }
    }
}

#[test]
fn no_sample_has_a_warning() {
    for case in cases("samples") {
        assert_eq!(sources(&case.source).len(), 3, "{}", case.name);
    }
}

#[test]
fn generated_lines_lead_back_to_the_script() {
    let script = sample("10_tiled_matmul");
    for source in sources(&script) {
        assert_eq!(source.script_lines.len(), source.text.lines().count());
        for (generated, written) in
            [("total +=", "total +="), ("k < TILE", "for k in"), ("= total", "= total")]
        {
            let at = source.text.lines().position(|line| line.contains(generated)).unwrap();
            let line = script.lines().nth(source.script_lines[at].unwrap() as usize - 1).unwrap();
            assert!(line.contains(written), "{generated} leads to {line}");
        }
    }
}

#[test]
fn a_launch_that_fits_its_grid_has_no_guard_and_unrolls_short_axes() {
    let path = root().join("tests/conformance/short_axes_in_a_large_grid.py");
    let script = std::fs::read_to_string(path).unwrap();
    for (script, is_large) in
        [(script.replace("blocks = 128", "blocks = 8"), false), (script, true)]
    {
        for source in &sources(&script)[..2] {
            assert!(!source.text.contains("return;"), "{}", source.text);
            assert_eq!(source.text.contains("#pragma unroll"), is_large, "{}", source.text);
        }
    }
}

#[test]
fn a_script_saved_another_way_gives_the_same_source() {
    let clean = sample("10_tiled_matmul");
    for saved in
        [clean.replace('\n', "\r\n"), clean.replace("    ", "\t"), format!("\u{feff}{clean}")]
    {
        assert_eq!(sources(&saved), sources(&clean));
    }
}

#[test]
fn several_errors_come_at_once_with_no_echoes() {
    let script = sample("01_vector_add")
        .replace("tx + bx * Tx", "tx + bx * Tx\n    scale = sqr(2.0)")
        .replace("a[i] + b[i]", "a[i] * scale + b[i / 2]");
    let errors = translate(&job(&script, "cpu"), &Language::ALL).diagnostics;
    let rendered: Vec<_> = errors.iter().map(|it| it.render(&script, "add.py", false)).collect();
    expect![[r#"
        error: `sqr` is not defined
          --> add.py:28:13
           |
        28 |     scale = sqr(2.0)
           |             ^^^
           |
           = help: did you mean `sqrt`?
        error: an index must be an integer, and this is a float
          --> add.py:30:33
           |
        30 |         c[i] = a[i] * scale + b[i / 2]
           |                                 ^^^^^
           |
           = help: convert it with `int(...)`, or divide with `//` in place of `/`"#]]
    .assert_eq(&rendered.join("\n"));
}

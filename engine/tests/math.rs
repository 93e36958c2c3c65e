//! Every math function, in both precisions and on every device, against libm.

use std::f64::consts::FRAC_PI_2;

use kiln_engine::array::HostArray;
use kiln_engine::device::Tier;
use kiln_engine::ir::{DType, Literal};
use kiln_engine::launch::files::write_npy;
use kiln_engine::run::{Event, Job, Session};

const DEVICES: [&str; 3] = ["cpu", "opencl", "wgpu"];

/// A function of `x` and `y`, its true value, and the most ulps of error on each of [`DEVICES`].
type Function = (&'static str, fn(f64, f64) -> f64, [f64; 3]);

const FUNCTIONS: [Function; 31] = [
    ("x ** y", libm::pow, [1.0, 2.0, 2.0]),
    ("cbrt(x)", |x, _| libm::cbrt(x), [1.0, 2.0, 2.0]),
    ("hypot(x, y)", libm::hypot, [1.0, 2.0, 2.0]),
    ("exp(x)", |x, _| libm::exp(x), [1.0, 2.0, 2.0]),
    ("exp2(x)", |x, _| libm::exp2(x), [1.0, 2.0, 2.0]),
    ("expm1(x)", |x, _| libm::expm1(x), [2.0, 2.0, 2.0]),
    ("log(x)", |x, _| libm::log(x), [1.0, 2.0, 2.0]),
    ("log2(x)", |x, _| libm::log2(x), [2.0, 2.0, 2.0]),
    ("log10(x)", |x, _| libm::log10(x), [1.0, 2.0, 2.0]),
    ("log1p(x)", |x, _| libm::log1p(x), [2.0, 2.0, 2.0]),
    ("sin(x)", |x, _| libm::sin(x), [2.0, 2.0, 2.0]),
    ("cos(x)", |x, _| libm::cos(x), [2.0, 2.0, 2.0]),
    ("tan(x)", |x, _| libm::tan(x), [4.0, 3.0, 4.0]),
    ("asin(x)", |x, _| libm::asin(x), [2.0, 2.0, 3.0]),
    ("acos(x)", |x, _| libm::acos(x), [2.0, 2.0, 3.0]),
    ("atan(x)", |x, _| libm::atan(x), [2.0, 2.0, 2.0]),
    ("atan2(x, y)", libm::atan2, [2.0, 2.0, 2.0]),
    ("sinh(x)", |x, _| libm::sinh(x), [3.0, 2.0, 4.0]),
    ("cosh(x)", |x, _| libm::cosh(x), [3.0, 2.0, 3.0]),
    ("tanh(x)", |x, _| libm::tanh(x), [3.0, 2.0, 3.0]),
    ("asinh(x)", |x, _| libm::asinh(x), [3.0, 2.0, 3.0]),
    // libm's gives a number for some negative arguments.
    ("acosh(x)", |x, _| if x < 1.0 { f64::NAN } else { libm::acosh(x) }, [3.0, 2.0, 3.0]),
    ("atanh(x)", |x, _| libm::atanh(x), [3.0, 2.0, 3.0]),
    ("erf(x)", |x, _| libm::erf(x), [2.0, 2.0, 2.0]),
    ("erfc(x)", |x, _| libm::erfc(x), [4.0, 4.0, 4.0]),
    ("gamma(x)", |x, _| libm::tgamma(x), [24.0; 3]),
    ("lgamma(x)", |x, _| libm::lgamma(x), [8.0, 16.0, 8.0]),
    ("copysign(x, y)", libm::copysign, [0.0; 3]),
    ("fmod(x, y)", libm::fmod, [0.0; 3]),
    ("isnan(x)", |x, _| x.is_nan().into(), [0.0; 3]),
    ("isinf(x)", |x, _| x.is_infinite().into(), [0.0; 3]),
];

#[derive(Clone, Copy)]
struct Precision {
    dtype: DType,
    round: fn(f64) -> f64,
    epsilon: f64,
    least_normal: f64,
    greatest: f64,
}

const FLOAT32: Precision = Precision {
    dtype: DType::F32,
    round: |x| (x as f32).into(),
    epsilon: f32::EPSILON as f64,
    least_normal: f32::MIN_POSITIVE as f64,
    greatest: f32::MAX as f64,
};

const FLOAT64: Precision = Precision {
    dtype: DType::F64,
    round: |x| x,
    epsilon: f64::EPSILON,
    least_normal: f64::MIN_POSITIVE,
    greatest: f64::MAX,
};

impl Precision {
    /// Every pair of special values, then random pairs from the ranges where functions go wrong.
    fn arguments(self, rounds: usize, subnormal: bool) -> Vec<[f64; 2]> {
        let Precision { epsilon, least_normal, greatest, .. } = self;
        let sizes = [0.0, 0.5, 1.0, 1.0 - epsilon, 1.0 + epsilon, 2.0, 2.5, 3.0, 1000.0, 1e30];
        let sizes = sizes.into_iter().chain([least_normal, greatest, f64::INFINITY]);
        let tiny = [least_normal * epsilon, least_normal * 0.3].into_iter().filter(|_| subnormal);
        let sizes = sizes.chain(tiny);
        let special: Vec<f64> = sizes.flat_map(|x| [x, -x]).chain([f64::NAN]).collect();
        let mut pairs: Vec<_> =
            special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y])).collect();

        let mut random = fastrand::Rng::with_seed(7);
        let mut within = |size: f64| (2.0 * random.f64() - 1.0) * size;
        let widest = -least_normal.ln();
        for _ in 0..rounds {
            let sign = within(1.0).signum();
            let near_one = 1.0 + within(1.0) * (within(8.0) - 8.0).exp();
            let base = within(1.0).exp();
            pairs.extend([
                [within(1.0), within(1.0)],
                [within(4.0), within(4.0)],
                [within(30.0), within(20.0).round()],
                [within(widest * 1.1), within(10.0)],
                [sign * within(20.0).exp(), within(20.0).exp()],
                [sign * within(widest).exp(), within(widest).exp()],
                [sign * near_one, within(1e4)],
                [base, within(widest) / base.ln()],
                [within(16.0).exp().round() * FRAC_PI_2, FRAC_PI_2],
                [within(32.0).exp().round() * FRAC_PI_2, within(1.0)],
            ]);
            pairs.extend(subnormal.then(|| [within(least_normal), within(2.0)]));
        }
        pairs.into_iter().map(|pair| pair.map(self.round)).collect()
    }

    /// The error in units of the last place of `expected`, or of `at_least` if that is larger.
    fn ulps(self, actual: f64, expected: f64, at_least: f64) -> f64 {
        let expected = (self.round)(expected);
        if actual.is_nan() && expected.is_nan() || actual.to_bits() == expected.to_bits() {
            return 0.0;
        }
        if !actual.is_finite() || !expected.is_finite() || actual == expected {
            return f64::INFINITY;
        }
        let size = expected.abs().max(at_least).max(self.least_normal);
        (actual - expected).abs() / libm::ldexp(self.epsilon, libm::ilogb(size))
    }
}

/// A row of results for each of `functions`.
fn evaluate(
    session: &mut Session,
    device: &str,
    dtype: DType,
    functions: &[&str],
    arguments: &[[f64; 2]],
) -> Vec<Vec<f64>> {
    let (folder, count) = (tempfile::tempdir().unwrap(), arguments.len());
    let mut array = HostArray::zeros(dtype, &[count as u64, 2]).unwrap();
    (arguments.as_flattened().iter().enumerate())
        .for_each(|(at, &x)| array.set(at, Literal::F64(x)));
    write_npy(&folder.path().join("pairs.npy"), &array).unwrap();
    let mut source = format!(
        r#"# /// launch
# threads = 64
# blocks = {}
# [args]
# pairs = {{ file = "pairs.npy" }}
# out = {{ shape = [{}, {count}], dtype = "{dtype}", fill = 0 }}
# ///
from Urutu import *
@Urutu("gpu")
def evaluate(pairs, out):
    i = tx + bx * Tx
    if i < len(pairs):
        x, y = pairs[i, 0], pairs[i, 1]
"#,
        count.div_ceil(64),
        functions.len(),
    );
    for (row, function) in functions.iter().enumerate() {
        source += &format!("        out[{row}, i] = {function}\n");
    }
    let job =
        Job { source, folder: folder.path().into(), device: Some(device.into()), ..Job::default() };
    let mut values = Vec::new();
    session.run(&job, &mut |event| match event {
        Event::Result(out) if out.written => {
            values.extend((0..out.array.len()).map(|at| out.array.get(at).as_f64()));
        }
        Event::Translated { source: Some(source), .. }
            if dtype == DType::F32 && device == "wgpu" =>
        {
            let is_wide = ["f64", "i64", "u64"].iter().any(|ty| source.text.contains(ty));
            assert!(!is_wide, "float32 needs a 64-bit type:\n{}", source.text);
        }
        Event::Diagnostic(diagnostic) => panic!("{device}: {diagnostic:?}"),
        _ => {}
    });
    assert_eq!(values.len(), functions.len() * count);
    values.chunks(count).map(<[f64]>::to_vec).collect()
}

/// With `--nocapture`, this prints the largest errors, for `docs/math.md`.
fn check_accuracy(device: usize, precision: Precision) {
    let (id, dtype) = (DEVICES[device], precision.dtype);
    // A GPU may flush subnormal numbers to zero.
    let may_flush = id != "cpu";
    let rounds = std::env::var("KILN_MATH_ROUNDS").map_or(1500, |it| it.parse().unwrap());
    let arguments = precision.arguments(rounds, !may_flush);
    let rows = evaluate(&mut Session::new(), id, dtype, &FUNCTIONS.map(|it| it.0), &arguments);
    let (mut largest, mut failures) = (String::new(), String::new());
    for ((name, reference, bounds), row) in FUNCTIONS.iter().zip(rows) {
        let errors = arguments.iter().zip(row).map(|(&[x, y], actual)| {
            // Below zero, lgamma crosses zero at places that no library treats specially.
            let at_least = if *name == "lgamma(x)" && x < 0.0 { 8.0 } else { 0.0 };
            // PoCL's gamma loses its sign when it underflows.
            let is_unsigned = (id, *name, actual) == ("opencl", "gamma(x)", 0.0);
            let expected = if is_unsigned { reference(x, y).abs() } else { reference(x, y) };
            let is_tiny = expected != 0.0 && expected.abs() < precision.least_normal;
            let is_flushed = may_flush && is_tiny && actual == 0.0;
            (
                if is_flushed { 0.0 } else { precision.ulps(actual, expected, at_least) },
                x,
                y,
                actual,
            )
        });
        let (ulps, x, y, actual) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        largest += &format!(" {name}: {ulps}");
        if ulps > bounds[device] {
            let expected = reference(x, y);
            failures +=
                &format!("\n{name} of {x:e}, {y:e} is {actual:e}, not {expected:e}: {ulps} ulps");
        }
    }
    println!("{id} {dtype}{largest}");
    assert!(failures.is_empty(), "on {id} in {dtype}:{failures}");
}

#[test]
fn math_on_cpu_is_accurate() {
    [FLOAT32, FLOAT64].into_iter().for_each(|precision| check_accuracy(0, precision));
}

#[test]
fn math_on_cpu_has_the_same_bits_in_both_tiers() {
    let names = FUNCTIONS.map(|it| it.0);
    for precision in [FLOAT32, FLOAT64] {
        let arguments = precision.arguments(500, true);
        let [executor, native] = [Tier::Executor, Tier::Native].map(|tier| {
            let mut session = Session::new();
            session.set_cpu_tier(Some(tier));
            // The C compiler is slow on one very long kernel.
            let rows = |names| evaluate(&mut session, "cpu", precision.dtype, names, &arguments);
            names.chunks(8).flat_map(rows).collect::<Vec<_>>()
        });
        for ((name, executor), native) in names.iter().zip(executor).zip(native) {
            for ((pair, a), b) in arguments.iter().zip(executor).zip(native) {
                let is_same = a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
                assert!(is_same, "{name} of {pair:?} is {a:e} or {b:e} in {}", precision.dtype);
            }
        }
    }
}

#[test]
fn math_on_opencl_is_accurate() {
    [FLOAT32, FLOAT64].into_iter().for_each(|precision| check_accuracy(1, precision));
}

#[test]
fn math_on_wgpu_is_accurate_in_float32() {
    check_accuracy(2, FLOAT32);
}

#[test]
fn math_on_wgpu_is_accurate_in_float64() {
    check_accuracy(2, FLOAT64);
}

/// Scripts truncate these results to integers, where one ulp too few would lose a whole unit.
#[test]
fn kilns_own_math_gives_whole_results_exactly() {
    let functions = [
        "log2(2 ** y)",
        "log10(10 ** y)",
        "cbrt(y * y * y)",
        "hypot(3 * y, 4 * y) / 5",
        "(y * y) ** 0.5",
        "y ** (x + 7) / (y * y * y * y * y * y if y else 1)",
        "log2(exp2(y))",
        "y * exp(x) * cos(x) * sin(x + pi / 2) + log(x + 1)",
    ];
    let arguments: Vec<_> = (0..=10).map(|y| [0.0, y.into()]).collect();
    let expected: Vec<f64> = arguments.iter().map(|pair| pair[1]).collect();
    let mut session = Session::new();
    for (device, dtype) in
        ["cpu", "wgpu"].iter().flat_map(|it| [(it, DType::F32), (it, DType::F64)])
    {
        let rows = evaluate(&mut session, device, dtype, &functions, &arguments);
        for (name, row) in functions.iter().zip(rows) {
            assert_eq!(row, expected, "{name} on {device} in {dtype}");
        }
    }
}

//! Loads and stores. As in the executor, no index can reach another array or other memory, even with
//! the kernel's own checks turned off. For an affine index that costs one test a batch.

use std::collections::{BTreeMap, BTreeSet};

use super::printer::{Printer, c};
use super::value::{Affine, Form, Term, Value, c_type};
use super::windows::{self, Row, Window};
use crate::ir::{CompareOp, DType, Space, Ty};
use crate::lanes::Inst;

/// The unused elements before and after a shared or local array, which let a window hang over.
pub const MARGIN: i64 = 128;

/// How many bytes before their use loads are asked for.
const AHEAD: i64 = 2048;
/// Of the loads from one array.
const MOST_PREFETCHES: usize = 6;

/// The C type of an array's elements.
pub fn element_type(dtype: DType) -> &'static str {
    match dtype {
        DType::I8 => "i8",
        DType::Bool | DType::U8 => "u8",
        DType::I16 => "i16",
        DType::U16 => "u16",
        _ => c_type(dtype.widened()),
    }
}

/// An array as the prelude's vector functions see it.
struct Bits {
    pointer: String,
    element: &'static str,
    size: usize,
    ty: Ty,
}

/// The windows of an access, and where they are if the C `test` holds.
struct Covered {
    windows: Vec<Vec<Window>>,
    test: String,
    /// For each row, the C for a position in the array, and that position's offset in the row.
    rows: BTreeMap<Row, (String, i64)>,
}

impl Covered {
    fn address(&self, bits: &Bits, window: &Window) -> String {
        let (position, lowest) = &self.rows[&window.row];
        format!("{} + ({position} + {})", bits.pointer, window.start - lowest)
    }
}

impl Printer<'_> {
    fn bits(&self, array: usize) -> Bits {
        let dtype = self.program.arrays[array].dtype;
        let ty = if dtype.size() == 8 { Ty::U64 } else { Ty::U32 };
        let element = if dtype.size() < 4 { element_type(dtype) } else { c_type(ty) };
        Bits { pointer: format!("({element} *)array{array}"), element, size: dtype.size(), ty }
    }

    /// An index as unsigned, and the length that it must be below.
    pub fn position(&mut self, array: usize, index: &Value) -> (Value, Value) {
        let ty = index.ty.unsigned();
        (self.convert(index, ty), Value::uniform(ty, format!("length{array}_{}", ty.bits())))
    }

    /// The C for whether a uniform index is in range, and for its element.
    pub fn element(&mut self, array: usize, index: &Value) -> Option<(String, String)> {
        let (at, length) = self.position(array, index);
        let is_inside = self.compare(CompareOp::Lt, &at, &length).scalar()?;
        Some((format!("LIKELY({is_inside})"), format!("array{array}[{}]", at.scalar()?)))
    }

    pub fn load(&mut self, array: usize, index: &Value, ty: Ty) -> Value {
        if let Some((is_inside, element)) = self.element(array, index) {
            return Value::uniform(ty, format!("({is_inside} ? {element} : 0)"));
        }
        let bits = self.bits(array);
        let gather = self.indexed("gather", array, index, None);
        let loaded = match self.cover(array, index, false) {
            None => {
                self.note_scattering(array, index);
                gather
            }
            Some(covered) => {
                let result = self.fresh_vectors(bits.ty);
                c!(self, "if (LIKELY({})) {{", covered.test);
                for (vector, windows) in covered.windows.iter().enumerate() {
                    let code = self.blend(&covered, &bits, windows);
                    c!(self, "    AT({vector}, {result} = {code});");
                }
                self.prefetch(array, &covered, &bits);
                c!(self, "}} else EACH({result} = edge_{gather});");
                result
            }
        };
        self.bitcast(&Value::varying(bits.ty, loaded), ty)
    }

    fn note_scattering(&mut self, array: usize, index: &Value) {
        let is_global = self.program.arrays[array].space == Space::Global;
        self.usage.is_scattered = !index.form.is_uniform();
        self.usage.is_strided = is_global && matches!(index.form, Form::Affine(_));
    }

    /// Asks early for what later batches of the row will load. The processor's own guesses fall
    /// behind where there are several streams, and stop at each page.
    fn prefetch(&mut self, array: usize, covered: &Covered, bits: &Bits) {
        let (info, code) = (&self.program.arrays[array], &self.program.code);
        let is_load =
            |it: &&Inst| matches!(**it, Inst::Load { array: it, .. } if it as usize == array);
        let [earlier, all] =
            [&code[..self.here.position], code].map(|it| it.iter().filter(is_load).count());
        // Among a stencil's many loads, a few reach each of its rows.
        let is_chosen = earlier % all.div_ceil(MOST_PREFETCHES) == 0;
        if info.space != Space::Global || !is_chosen || self.flow.depth(self.here.position) > 1 {
            return;
        }
        let size = info.dtype.size() as i64;
        let lines: BTreeSet<_> = (covered.windows.iter().flatten())
            .filter(|window| !window.is_one_element())
            .flat_map(|window| {
                let (start, row) =
                    ((window.start - covered.rows[&window.row].1) * size, window.row);
                window
                    .lanes
                    .iter()
                    .map(move |&(_, element)| (row, (start + element as i64 * size) / 64))
            })
            .collect();
        // With a loop between one batch and the next, what is asked for has time to come.
        let batch_bytes = self.layout.batch.lanes as i64 * size;
        let ahead = if self.flow.depth(self.here.position) > 0 { batch_bytes } else { AHEAD };
        let calls = lines.iter().map(|(row, line)| {
            format!("PREFETCH({} + {}, {}); ", bits.pointer, covered.rows[row].0, line * 64 + ahead)
        });
        c!(self, "    if (is_large) {{ {}}}", calls.collect::<String>());
    }

    fn blend(&mut self, covered: &Covered, bits: &Bits, windows: &[Window]) -> String {
        let (mut blended, ty) = (None, c_type(bits.ty));
        for window in windows {
            let address = covered.address(bits, window);
            let whole = format!("get_{}({address})", bits.element);
            let lanes = match window {
                _ if window.is_in_order() => whole,
                _ if window.is_one_element() => format!("splat_{ty}v(*({address}))"),
                _ if bits.size < 4 => self.picked(&address, bits, window),
                _ => format!(
                    "permuted_{ty}({whole}, {})",
                    self.shuffle(window.lanes.iter().copied())
                ),
            };
            let flags = format!("flags_of({:#x})", window.lane_bits());
            let before = blended.map(|before| format!("select_{ty}v({flags}, {lanes}, {before})"));
            blended = before.or(Some(lanes));
        }
        blended.unwrap_or_default()
    }

    /// The lanes of a window of bytes or halves. Each takes the word that holds its element, and
    /// shifts that to the top and then down.
    fn picked(&mut self, address: &str, bits: &Bits, window: &Window) -> String {
        let (size, lanes) = (bits.size, || window.lanes.iter().copied());
        let words = self.shuffle(lanes().map(|(lane, element)| (lane, element * size / 4)));
        let lifts = self
            .shuffle(lanes().map(|(lane, element)| (lane, 8 * (4 - size - element * size % 4))));
        let ty = if bits.element.starts_with('i') { "i32v" } else { "u32v" };
        let top = format!("permuted_u32(get_u32((u32 *)({address})), {words}) << {lifts}");
        format!("(u32v)(({ty})({top}) >> {})", 32 - 8 * size)
    }

    /// A vector that gives the first lane of each pair the second.
    fn shuffle(&mut self, pairs: impl Iterator<Item = (usize, usize)>) -> String {
        let mut sources = vec![0; self.layout.width];
        pairs.for_each(|(to, from)| sources[to] = from as i64);
        format!("{}[0]", self.table(Ty::U32, sources))
    }

    pub fn store(&mut self, array: usize, index: &Value, value: &Value) {
        if let Some(((is_inside, element), value)) = self.element(array, index).zip(value.scalar())
        {
            return c!(self, "if ({is_inside}) {element} = {value};");
        }
        let bits = self.bits(array);
        let value = self.bitcast(value, bits.ty);
        let value = self.vector(&value);
        let scatter = self.indexed("scatter", array, index, Some(&value));
        let Some(covered) = self.cover(array, index, true) else {
            self.note_scattering(array, index);
            return c!(self, "EACH({scatter});");
        };
        if let Some(address) = self.streamed(array, &covered, &bits) {
            let (active, ty) = (self.active(), c_type(bits.ty));
            let idle = self.not(&active);
            let is_partial = self.any(&idle);
            let (test, active) = (&covered.test, self.vector(&active));
            c!(self, "if (credit > 0 && {test} && (__SIZE_TYPE__)({address}) % 16 == 0) {{");
            c!(self, "    STREAM({ty}, {address}, {value}, {is_partial}, {active})");
            self.line("} else");
        }
        c!(self, "if (LIKELY({})) {{", covered.test);
        for (vector, windows) in covered.windows.iter().enumerate() {
            for window in windows {
                let code = self.put(&covered.address(&bits, window), &bits, window, &value);
                c!(self, "    AT({vector}, {code});");
            }
        }
        c!(self, "}} else EACH(edge_{scatter});");
    }

    fn put(&mut self, address: &str, bits: &Bits, window: &Window, value: &str) -> String {
        let (mut value, ty, element) = (value.to_owned(), c_type(bits.ty), bits.element);
        let mut flags = format!("flags_of({:#x})", window.element_bits());
        let active = self.active();
        let is_masked = self.here.path == super::paths::Path::General;
        let mut active = self.vector(&active);
        if !window.is_in_order() {
            let shuffle = self.shuffle(window.lanes.iter().map(|&(lane, element)| (element, lane)));
            value = format!("permuted_{ty}({value}, {shuffle})");
            active = format!("permuted_flags({active}, {shuffle})");
        }
        if is_masked {
            flags = format!("and_flagv({flags}, {active})");
        } else if window.lanes.len() == self.layout.width {
            return format!("put_{element}({address}, {value})");
        }
        format!("put_some_{element}({address}, {value}, {flags})")
    }

    /// Where a store begins, if it may go past the cache: the kernel never reads the array, and
    /// one batch after another is likely to fill whole lines of it.
    fn streamed(&self, array: usize, covered: &Covered, bits: &Bits) -> Option<String> {
        let (info, layout) = (&self.program.arrays[array], self.layout);
        let first = covered.windows.first()?.first()?;
        let follows = |(vector, windows): (usize, &Vec<Window>)| {
            matches!(&windows[..], [it] if it.is_in_order()
                && (it.row, it.start) == (first.row, first.start + (vector * layout.width) as i64))
        };
        let suits = info.space == Space::Global && !info.read && info.dtype.size() >= 4;
        let is_line = covered.windows.iter().enumerate().all(follows) && !layout.has_spare_lanes();
        let is_long = layout.batch.lanes * info.dtype.size() >= 64
            && (!self.program.cooperative || self.program.threads[1..] == [1, 1]);
        (suits && is_line && is_long && self.flow.depth(self.here.position) == 0)
            .then(|| covered.address(bits, first))
    }

    /// A call of the prelude's `gather` or `scatter`.
    fn indexed(
        &mut self,
        function: &str,
        array: usize,
        index: &Value,
        value: Option<&str>,
    ) -> String {
        let Bits { pointer, element, ty, .. } = self.bits(array);
        let ((at, length), active) = (self.position(array, index), self.active());
        let index = c_type(at.ty);
        self.out.expansions.insert(format!("INDEXED({element}, {}, {index})", c_type(ty)));
        let mut arguments = vec![pointer, length.scalar().unwrap_or_default(), self.vector(&at)];
        arguments.extend(value.map(str::to_owned).into_iter().chain([self.vector(&active)]));
        format!("{function}_{element}_{index}({})", arguments.join(", "))
    }

    fn cover(&mut self, array: usize, index: &Value, is_store: bool) -> Option<Covered> {
        let Form::Affine(formula @ Affine { base, steps, .. }) = &index.form else { return None };
        // A load can pick short elements out of whole words.
        let (width, size) = (self.layout.width, self.program.arrays[array].dtype.size());
        let reach = if is_store { width } else { width * (4 / size).max(1) };
        let windows = windows::cover(formula, self.layout, reach)?;
        let all = || windows.iter().flatten();
        let has_clash = |it: &Window| (it.element_bits().count_ones() as usize) < it.lanes.len();
        if is_store && all().any(has_clash) {
            return None;
        }
        let mut spans = BTreeMap::<Row, (i64, i64)>::new();
        for window in all() {
            let length = match window {
                _ if window.is_in_order() => width,
                _ if window.is_one_element() && !is_store => 1,
                _ => reach,
            };
            let (start, end) = (window.start, window.start + length as i64);
            let span = spans.entry(window.row).or_insert((start, end));
            *span = (span.0.min(start), span.1.max(end));
        }
        let is_global = self.program.arrays[array].space == Space::Global;
        let (margin, ty) = (if is_global { 0 } else { MARGIN }, index.ty.unsigned());
        let (mut tests, mut rows) = (Vec::new(), BTreeMap::new());
        for (row, (lowest, end)) in spans {
            let along = steps.iter().zip(row).map(|(step, at)| step.times(&Term::Fixed(at as i64)));
            let offset = along.fold(Term::of(lowest + margin), |sum, term| sum.plus(&term));
            let at = self.bind_int(&format!("({})({base} + {offset})", c_type(ty)));
            let length = format!("(i64)length{array}_{} + {}", ty.bits(), 2 * margin);
            tests.push(format!("{at} >= 0 && {at} <= {length} - {}", end - lowest));
            rows.insert(row, (at, lowest + margin));
        }
        Some(Covered { windows, test: tests.join(" && "), rows })
    }
}

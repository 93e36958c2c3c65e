//! The function around the instructions: its loops over a box of threads, and its regions.
//!
//! With 256 threads a block, 64 a batch, and one barrier:
//!
//! ```text
//! for each block:
//!     for each of its 4 parts:    run up to the barrier, and save the live registers
//!     for each of its 4 parts:    restore them, and run to the end
//! ```

use super::layout::Layout;
use super::memory::{MARGIN, element_type};
use super::paths::{Label, Path, State};
use super::printer::{Output, PLACE, Printer, c, declare};
use super::profile::Profile;
use super::value::{Part, Value, c_type};
use super::{ENTRY, Printed};
use crate::ir::{CompareOp, Literal, Space, Ty};
use crate::lanes::{ArrayInfo, BLOCKS, Cut, Input, Inst, Reg, SIDES, THREADS};

/// Each pass learns something, but a program can be built to teach little at a time.
const MAX_PASSES: usize = 100;
/// With more gathers and scatters than this, building copies of them would take many seconds.
const MOST_INLINED: usize = 16;
/// That of the widest vector.
const ALIGNMENT: u64 = 64;

impl Printer<'_> {
    pub fn print(mut self) -> Option<(Printed, Profile)> {
        for _ in 0..MAX_PASSES {
            self.out = Output::default();
            self.out.usage = vec![None; self.program.code.len()];
            let general_loops = self.general_loops.len();
            self.body();
            if self.general_loops.len() > general_loops {
                self.labels.clear();
            }
            if !std::mem::take(&mut self.is_stale) {
                return Some(self.finish());
            }
        }
        None
    }

    fn body(&mut self) {
        let sides = self.layout.loop_order();
        let (around_regions, in_regions) = sides.split_at(self.program.cooperative.into());
        for &side in around_regions {
            c!(self, "{} {{", self.side_loop(side));
        }
        self.line("u64 barriers = 0;");
        self.line("flag votes = 0, vote = 0;");
        self.line("i64 part, next;");
        let mut from = 0;
        while let Some((&start, state)) = self.regions.range(from..).next() {
            self.region(start, state.clone(), in_regions);
            from = start + 1;
        }
        around_regions.iter().for_each(|_| self.line("}"));
    }

    /// Where the box begins and ends on one side.
    fn side_range(&self, side: usize) -> [String; 2] {
        match THREADS.iter().position(|&it| it == side).filter(|_| self.program.cooperative) {
            Some(axis) => ["0".into(), self.program.threads[axis].to_string()],
            None => [format!("start{side}"), format!("end{side}")],
        }
    }

    fn side_loop(&self, side: usize) -> String {
        let ([start, end], at) = (self.side_range(side), PLACE[side]);
        format!(
            "for (i64 {at} = {start}; {at} < {end}; {at} += {})",
            self.layout.batch.extent[side]
        )
    }

    fn region(&mut self, start: usize, state: State, sides: &[usize]) {
        let has_parts = self.layout.parts > 1;
        self.out.text += &format!("region{start}:\n");
        self.line("part = 0;");
        sides.iter().for_each(|&side| c!(self, "{}", self.side_loop(side)));
        self.line("{");
        let declarations = self.out.text.len();

        (self.here, self.state) =
            (Label { region: start, path: Path::Fast, position: start }, state);
        self.line("next = -1;");
        for (reg, held) in self.state.registers.clone() {
            for (part, variable) in self.variables(reg, &held.shape).form.parts() {
                let field = self.saved_field(reg, part);
                self.set(part, &variable, &field);
            }
        }
        if let Some(&Inst::Vote { dest, .. }) = self.program.code[..start].last() {
            self.write(dest.reg, Value::uniform(Ty::Bool, "vote"));
        }
        self.enter_unfilled(start);
        self.go(Path::Fast, start);
        self.walk(Path::Fast);
        self.walk(Path::General);
        self.out.text += &format!("done{start}:;\n");
        if self.program.has_loop {
            self.line("POLL()");
        }
        c!(self, "{}}}", if has_parts { "part++; " } else { "" });

        let variables = std::mem::take(&mut self.out.variables);
        let variables: String = variables.iter().map(|it| format!("    {it};\n")).collect();
        self.out.text.insert_str(declarations, &variables);
        if has_parts {
            self.line("barriers++, vote = votes, votes = 0;");
            let cases =
                self.regions.keys().skip(1).map(|at| format!("case {at}: goto region{at}; "));
            c!(self, "switch (next) {{ {}default: continue; }}", cases.collect::<String>());
        }
    }

    /// Takes the general path if the batch hangs over the box's edge.
    fn enter_unfilled(&mut self, start: usize) {
        let (extent, threads) = (self.layout.batch.extent, self.program.threads);
        let divides = |side: usize| {
            let axis = THREADS.iter().position(|&it| it == side);
            axis.is_some_and(|axis| (threads[axis] as usize).is_multiple_of(extent[side]))
        };
        let sides =
            (0..SIDES).filter(|&it| extent[it] > 1 && !(self.program.cooperative && divides(it)));
        let (mut overhangs, mut lanes) = (Vec::new(), self.whole_batch());
        for side in sides.collect::<Vec<_>>() {
            let [_, end] = self.side_range(side);
            overhangs.push(format!("{} + {} > {end}", PLACE[side], extent[side]));
            let position = self.batch_table(Ty::I32, |position| position[side] as i64);
            let room = Value::uniform(Ty::I32, format!("({end} - {})", PLACE[side]));
            let is_inside = self.compare(CompareOp::Lt, &Value::varying(Ty::I32, position), &room);
            lanes = self.and(&lanes, &is_inside);
        }
        if !overhangs.is_empty() {
            c!(self, "if (RARE({})) {{", overhangs.join(" || "));
            self.set_mask("active", &lanes);
            self.here.path = Path::General;
            self.go(Path::General, start);
            self.here.path = Path::Fast;
            self.line("}");
        }
    }

    /// Ends this part's turn at a barrier. Every thread of it is active.
    pub fn end_region(&mut self) {
        let next = self.here.position + 1;
        let own = State { slots: State::new(self.program).slots, ..self.state_for(next) };
        let mut saved = own.clone();
        saved.registers.values_mut().for_each(|held| held.is_saved = true);
        let (mut expected, _) = saved.join_into(&mut self.regions.clone(), next);
        expected.registers.values_mut().for_each(|held| held.is_saved = true);
        self.is_stale |= self.regions.insert(next, expected.clone()).as_ref() != Some(&expected);

        self.reshape(&own, &expected);
        for &reg in own.registers.keys() {
            if !self.state.registers[&reg].is_saved {
                for (part, variable) in self.read(reg).form.parts() {
                    let field = self.saved_field(reg, part);
                    self.set(part, &field, &variable);
                }
            }
        }
        c!(self, "next = {next};");
        c!(self, "goto done{};", self.here.region);
    }

    fn saved_field(&mut self, reg: Reg, part: Part) -> String {
        let ty = self.program.ty(reg);
        let (declaration, name) = declare(&format!("r{}", reg.0), ty, part);
        let lanes = if let Part::Vector = part { self.layout.count * self.layout.width } else { 2 };
        self.out.saved.insert(declaration, lanes * ty.bits() as usize / 8);
        format!("saved[part].{name}")
    }

    fn finish(mut self) -> (Printed, Profile) {
        let body = std::mem::take(&mut self.out.text);
        let scratch_bytes = self.arguments();
        let arguments = std::mem::take(&mut self.out.text);
        let source = format!(
            "{}\nvoid {ENTRY}(Job *job) {{\n{arguments}{body}    job->credit = credit;\n}}\n",
            self.prelude()
        );
        let cut = if self.layout.by_blocks { Cut::BetweenBlocks } else { Cut::Anywhere };
        let printed = Printed { source, extent: self.layout.batch.extent, cut, scratch_bytes };
        (printed, Profile(self.out.usage))
    }

    /// Copies what the job gives into variables, and returns the size of the scratch memory.
    fn arguments(&mut self) -> u64 {
        let mut scratch = 0;
        for (at, &ArrayInfo { dtype, space, elements, length_scalar, .. }) in
            self.program.arrays.iter().enumerate()
        {
            let ty = element_type(dtype);
            if space == Space::Global {
                c!(self, "{ty} *const array{at} = job->arrays[{at}].start;");
                c!(self, "const u64 length{at}_64 = job->arrays[{at}].length;");
                c!(self, "const flag is_contended{at} = job->arrays[{at}].is_contended;");
            } else {
                let copies = if space == Space::Local { self.layout.local_lanes() } else { 1 };
                let length = elements.saturating_mul(copies as u64).min(1 << 40);
                c!(
                    self,
                    "{ty} *const array{at} = ({ty} *)((u8 *)job->scratch + {scratch}) + {MARGIN};"
                );
                c!(self, "const u64 length{at}_64 = {length};");
                let bytes = (length + 2 * MARGIN as u64) * dtype.size() as u64;
                scratch += bytes.next_multiple_of(ALIGNMENT);
            }
            // With the kernel's own length, the compiler drops the tests that its checks repeat.
            match length_scalar {
                Some(scalar) => c!(self, "const u32 length{at}_32 = job->scalars[{scalar}];"),
                None => c!(self, "const u32 length{at}_32 = min_u64(length{at}_64, 1u << 31);"),
            }
        }
        if !self.out.saved.is_empty() {
            // From the largest, the fields need little padding.
            let mut fields: Vec<_> = self.out.saved.iter().collect();
            fields.sort_by_key(|(field, size)| {
                (field.starts_with("flag"), std::cmp::Reverse(**size))
            });
            let most = fields.iter().map(|(_, size)| **size as u64).sum::<u64>() + ALIGNMENT;
            let most = most * 2;
            let fields: String = fields.iter().map(|(field, _)| format!("{field}; ")).collect();
            c!(
                self,
                "struct {{ {fields}}} *const saved = (void *)((u8 *)job->scratch + {scratch});"
            );
            c!(
                self,
                "_Static_assert(sizeof *saved <= {most}, \"the scratch memory is too small\");"
            );
            scratch += most * self.layout.parts as u64;
        }
        for &(_, input) in &self.program.inputs {
            let Input::Scalar(at, ty) = input else { continue };
            let bits = Value::uniform(ty.unsigned(), format!("job->scalars[{at}]"));
            let value = self.bitcast(&bits, ty).scalar().unwrap_or_default();
            c!(self, "const {} scalar{at} = {value};", c_type(ty));
        }
        for axis in 0..3 {
            c!(self, "const i32 grid{axis} = job->grid[{axis}], block{axis} = job->block[{axis}];");
        }
        for side in (0..SIDES).filter(|&side| side == BLOCKS || !self.program.cooperative) {
            c!(self, "const i64 start{side} = job->start[{side}], end{side} = job->end[{side}];");
        }
        self.line("const flag is_large = job->is_large;");
        self.line("i64 credit = job->credit;");
        self.line("i64 fuel = 4096;");
        scratch
    }

    fn prelude(&self) -> String {
        let Layout { width, count, batch, .. } = self.layout;
        let mut text = include_str!("prelude/scalars.h").to_owned();
        if self.layout.is_scalar() {
            return text;
        }
        let each: String = (0..*count).map(|k| format!(" AT({k}, __VA_ARGS__);")).collect();
        let last = (1_u32 << (batch.lanes - (count - 1) * width)) - 1;
        text += &format!(
            "\n#define WIDTH {width}\n#define COUNT {count}\n\
             #define EACH(...) do {{{each} }} while (0)\n\
             #define THREADS(k) flags_of(k < COUNT - 1 ? ALL_LANES : {last:#x})\n\n"
        );
        let scattered = self.out.usage.iter().flatten().filter(|it| it.is_scattered).count();
        let is_inlined = scattered * count <= MOST_INLINED;
        text += &format!("#define INDEXING {}\n", if is_inlined { "INLINE" } else { "APART" });
        text += include_str!("prelude/vectors.h");
        text += match width {
            16 => include_str!("prelude/avx512.h"),
            _ => include_str!("prelude/portable.h"),
        };
        text += include_str!("prelude/lanes.h");
        text.extend(self.out.expansions.iter().map(|it| format!("{it}\n")));
        for (at, (ty, entries)) in self.out.tables.iter().enumerate() {
            let list = |entries: &[i64]| {
                let entry = |&it: &i64| Value::known(Literal::I64(it).cast(*ty)).scalar();
                format!("{{{}}}", entries.iter().filter_map(entry).collect::<Vec<_>>().join(", "))
            };
            let vectors = entries.chunks(*width).map(|vector| match ty.is_wide() {
                true => {
                    format!("{{{}, {}}}", list(&vector[..width / 2]), list(&vector[width / 2..]))
                }
                false => list(vector),
            });
            let vectors = vectors.collect::<Vec<_>>().join(", ");
            text += &format!("static const {}v table{at}[] = {{{vectors}}};\n", c_type(*ty));
        }
        text
    }
}

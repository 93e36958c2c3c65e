//! The state of one printing, and how registers are read and written.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

use super::flow::Flow;
use super::layout::Layout;
use super::paths::{Held, Label, Path, State};
use super::profile::Usage;
use super::value::{Affine, Form, Part, Shape, Term, Value, c_type};
use crate::ir::Ty;
use crate::lanes::{BLOCKS, Dest, Input, Program, Reg, SIDES, THREADS};

/// The C's names for the position of a batch's first lane on each side.
pub const PLACE: [&str; SIDES] = ["x", "b", "y", "z"];

/// Appends a line of C.
macro_rules! c {
    ($printer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $printer.line(&line)
    }};
}
pub(super) use c;

/// What one pass over the program has written.
#[derive(Default)]
pub struct Output {
    pub text: String,
    /// The variables of the region being printed.
    pub variables: BTreeSet<String>,
    /// The fields that each part of a block keeps across a barrier, with their sizes.
    pub saved: BTreeMap<String, usize>,
    /// Constants with one entry a lane.
    pub tables: IndexSet<(Ty, Vec<i64>)>,
    /// The prelude's macros to expand.
    pub expansions: BTreeSet<String>,
    pub usage: Vec<Option<Usage>>,
    temporaries: u32,
}

pub struct Printer<'a> {
    pub program: &'a Program,
    pub flow: &'a Flow,
    pub layout: &'a Layout,
    inputs: BTreeMap<Reg, Input>,
    pub out: Output,

    pub here: Label,
    pub state: State,
    /// Of the instruction being printed.
    pub usage: Usage,

    /// What holds on every way found so far to each label, and to the start of each region.
    pub labels: BTreeMap<Label, State>,
    pub regions: BTreeMap<usize, State>,
    /// The tops of loops that only the general path has.
    pub general_loops: BTreeSet<usize>,
    /// Whether one of those three has changed in this pass, which makes its text useless.
    pub is_stale: bool,
}

impl<'a> Printer<'a> {
    pub fn new(program: &'a Program, flow: &'a Flow, layout: &'a Layout) -> Self {
        Printer {
            program,
            flow,
            layout,
            inputs: program.inputs.iter().copied().collect(),
            out: Output::default(),
            here: Label { region: 0, path: Path::Fast, position: 0 },
            state: State::new(program),
            usage: Usage::default(),
            labels: BTreeMap::new(),
            regions: BTreeMap::from([(0, State::new(program))]),
            general_loops: BTreeSet::new(),
            is_stale: false,
        }
    }

    pub fn line(&mut self, line: &str) {
        self.out.text.extend(["    ", line, "\n"]);
    }

    pub fn fresh_name(&mut self) -> String {
        self.out.temporaries += 1;
        format!("t{}", self.out.temporaries)
    }

    /// Declares a variable for one part of a value, and gives the C that names it.
    pub fn variable(&mut self, name: &str, ty: Ty, part: Part) -> String {
        let (declaration, used) = declare(name, ty, part);
        self.out.variables.insert(declaration);
        used
    }

    pub fn set(&mut self, part: Part, variable: &str, code: &str) {
        match part {
            _ if variable == code => {}
            Part::Vector => c!(self, "EACH({variable} = {code});"),
            _ => c!(self, "{variable} = {code};"),
        }
    }

    /// Computes a value now, into variables of its own.
    pub fn bind(&mut self, value: &Value) -> Value {
        let name = self.fresh_name();
        let form = value.form.map(|part, code| {
            let variable = self.variable(&name, value.ty, part);
            self.set(part, &variable, code);
            variable
        });
        Value { ty: value.ty, form }
    }

    /// Likewise, for an `i64` that is the same in all lanes.
    pub fn bind_int(&mut self, code: &str) -> String {
        let name = self.fresh_name();
        c!(self, "const i64 {name} = {code};");
        name
    }

    /// A register's own variables, when it has this shape.
    pub fn variables(&mut self, reg: Reg, shape: &Shape) -> Value {
        let (ty, name) = (self.program.ty(reg), format!("r{}", reg.0));
        Value { ty, form: shape.map(|part, ()| self.variable(&name, ty, part)) }
    }

    pub fn read(&mut self, reg: Reg) -> Value {
        if let Some(&input) = self.inputs.get(&reg) {
            return self.input(input);
        }
        match self.state.registers.get(&reg) {
            Some(held) => self.variables(reg, &held.shape.clone()),
            // No active lane reads a register before it is written.
            None => Value::int(self.program.ty(reg), 0),
        }
    }

    /// Gives `reg` a value in every lane.
    pub fn write(&mut self, reg: Reg, mut value: Value) {
        // The old base and steps may each be needed for another of the new ones.
        if value.form.parts().len() > 1 {
            value = self.bind(&value);
        }
        let shape = value.form.shape();
        let variables = self.variables(reg, &shape).form.parts();
        for ((part, variable), (_, code)) in variables.into_iter().zip(value.form.parts()) {
            self.set(part, &variable, &code);
        }
        self.state.registers.insert(reg, Held { shape, is_saved: false });
    }

    pub fn assign(&mut self, Dest { reg, keep: (from, to) }: Dest, mut value: Value) {
        let is_kept = self.state.waits_in(from as usize..to as usize)
            && self.state.registers.contains_key(&reg)
            && self.flow.is_live(reg, self.here.position + 1);
        if is_kept {
            let (active, old) = (self.active(), self.read(reg));
            value = self.select(&active, &value, &old);
        }
        self.usage.is_varying |= value.form.is_varying();
        self.write(reg, value);
    }

    /// The same value in a shape that is no narrower.
    pub fn widen(&mut self, value: &Value, shape: &Shape) -> Value {
        let form = match (shape, value.scalar(), value.affine()) {
            (Form::Varying(()), ..) => Form::Varying(self.vector(value)),
            (Form::Uniform(()), Some(code), _) => Form::Uniform(code),
            (Form::Affine(wanted), _, Some(Affine { base, steps, .. })) => {
                let steps = std::array::from_fn(|side| match wanted.steps[side] {
                    Term::Fixed(step) => Term::Fixed(step),
                    Term::Moving(()) => Term::Moving(steps[side].to_string()),
                });
                Form::Affine(Affine { base, steps, is_exact: wanted.is_exact })
            }
            _ => value.form.clone(),
        };
        Value { ty: value.ty, form }
    }

    /// The C for vector `k` of any value.
    pub fn vector(&mut self, value: &Value) -> String {
        let name = c_type(value.ty);
        let affine = match &value.form {
            Form::Varying(code) => return code.clone(),
            Form::Affine(affine) => affine,
            _ => return format!("splat_{name}v({})", value.scalar().unwrap_or_default()),
        };
        let offsets = self.batch_table(value.ty, |position| affine.fixed_offset(position));
        let mut code = format!("add_{name}v(splat_{name}v({}), {offsets})", affine.base);
        for (side, step) in affine.steps.iter().enumerate() {
            if let Term::Moving(step) = step {
                let along = self.batch_table(value.ty, |position| position[side] as i64);
                code = format!("add_{name}v({code}, mul_{name}v(splat_{name}v({step}), {along}))");
            }
        }
        code
    }

    /// Vector `k` of a constant that depends on each lane's position.
    pub fn batch_table(&mut self, ty: Ty, entry: impl Fn([usize; SIDES]) -> i64) -> String {
        let Layout { count, width, batch, .. } = self.layout;
        // Spare lanes carry on from the last, which keeps consecutive indices so.
        let last = entry(batch.position(batch.lanes - 1));
        let entries = (0..count * width).map(|lane| match lane.checked_sub(batch.lanes) {
            None => entry(batch.position(lane)),
            Some(past) => last + 1 + past as i64,
        });
        format!("{}[k]", self.table(ty, entries.collect()))
    }

    /// The name of an array of constant vectors.
    pub fn table(&mut self, ty: Ty, entries: Vec<i64>) -> String {
        format!("table{}", self.out.tables.insert_full((ty, entries)).0)
    }

    /// The lanes that instructions act on.
    pub fn active(&mut self) -> Value {
        match self.here.path {
            Path::General => self.mask("active"),
            Path::Fast => self.whole_batch(),
        }
    }

    pub fn whole_batch(&self) -> Value {
        match self.layout.has_spare_lanes() && !self.layout.is_scalar() {
            true => Value::varying(Ty::Bool, "THREADS(k)"),
            false => Value::int(Ty::Bool, 1),
        }
    }

    /// A variable that holds a set of lanes.
    pub fn mask(&mut self, name: &str) -> Value {
        Value::varying(Ty::Bool, self.variable(name, Ty::Bool, Part::Vector))
    }

    pub fn set_mask(&mut self, name: &str, lanes: &Value) {
        let (mask, code) = (self.mask(name), self.vector(lanes));
        let variable = self.vector(&mask);
        self.set(Part::Vector, &variable, &code);
    }

    /// The C for whether a bool holds in any lane.
    pub fn any(&mut self, flags: &Value) -> String {
        flags.scalar().unwrap_or_else(|| format!("ANY({})", self.vector(flags)))
    }

    /// Each lane's position in the launch on one side.
    pub fn place(&self, side: usize) -> Value {
        let mut steps = [const { Term::Fixed(0) }; SIDES];
        steps[side] = Term::Fixed((self.layout.batch.extent[side] > 1).into());
        Value::from_affine(Ty::I32, Affine { base: PLACE[side].into(), steps, is_exact: true })
    }

    fn input(&self, input: Input) -> Value {
        let layout = self.layout;
        match input {
            Input::Literal(value) => Value::known(value),
            Input::Scalar(at, ty) => Value::uniform(ty, format!("scalar{at}")),
            Input::ThreadIndex(axis) if self.program.threads[axis] == 1 => Value::int(Ty::I32, 0),
            Input::ThreadIndex(axis) => self.place(THREADS[axis]),
            Input::BlockIndex(axis) if axis == layout.block_axis => self.place(BLOCKS),
            Input::BlockIndex(axis) => Value::uniform(Ty::I32, format!("block{axis}")),
            Input::GridSize(axis) => Value::uniform(Ty::I32, format!("grid{axis}")),
            Input::LaneCount => Value::int(Ty::I32, layout.local_lanes() as u64),
            Input::BlockInBatch => Value::int(Ty::I32, 0),
            Input::Lane => {
                let base = format!("part * {}", layout.local_lanes() / layout.parts);
                let steps = layout.batch.steps.map(Term::Fixed);
                Value::from_affine(
                    Ty::I32,
                    Affine { base: format!("({base})"), steps, is_exact: true },
                )
            }
        }
    }
}

/// The declaration of a variable for one part of a value, and the C that names it.
pub fn declare(name: &str, ty: Ty, part: Part) -> (String, String) {
    let (ty, name) = match part {
        Part::Scalar => (c_type(ty), name.to_owned()),
        Part::Base => ("i64", format!("{name}_base")),
        Part::Step(side) => ("i64", format!("{name}_{}", PLACE[side])),
        Part::Vector => {
            return (format!("{}v {name}s[COUNT]", c_type(ty)), format!("{name}s[k]"));
        }
    };
    (format!("{ty} {name}"), name)
}

//! WGSL, with naga's 64-bit types where a kernel needs them.

mod packed;
mod pairs;

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use wgpu::naga::keywords::wgsl::{BUILTIN_IDENTIFIER_SET, RESERVED_SET};

use super::dialect::{Dialect, Element, VariableKind, math_in_library, saturating_cast};
use super::expr::{Binding, Text};
use super::printer::Printer;
use crate::diagnostic::Span;
use crate::ir::analysis::Interface;
use crate::ir::{
    ArrayId, AtomicOp, BinaryOp, Builtin, CompareOp, Expr, ExprKind, Kernel, Literal, MathFn, Role,
    Space, StmtKind, Ty, walk_block,
};

pub struct Wgsl {
    /// Whether the device has 64-bit integers of its own.
    pub int64: bool,
}

/// The kernel's parameter for each builtin that is not known beforehand, and its name in WGSL.
const INPUTS: [(Builtin, &str, &str); 3] = [
    (Builtin::ThreadIndex, "local_id", "local_invocation_id"),
    (Builtin::BlockIndex, "group_id", "workgroup_id"),
    (Builtin::GridSize, "group_count", "num_workgroups"),
];

/// The builtins that generated code may name. A variable may hide any other.
const USED: &str = "abs any array atomic bitcast bool ceil f32 f64 floor i32 i64 max min pow read \
    read_write round select storage storageBarrier u32 u64 uniform vec2 vec3 workgroup \
    workgroupBarrier workgroupUniformLoad";

static TAKEN: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    let math = MathFn::ALL.iter().map(|function| function.name());
    USED.split(' ').chain(math).chain(INPUTS.map(|input| input.1)).collect()
});

/// The type that atomics see. Floats are kept as their bits.
fn atomic_type(ty: Ty) -> Ty {
    if ty.is_float() { ty.unsigned() } else { ty }
}

impl Wgsl {
    fn is_pair(&self, ty: Ty) -> bool {
        !self.int64 && ty.is_int() && ty.is_wide()
    }

    fn type_name(&self, ty: Ty) -> &'static str {
        match ty {
            _ if self.is_pair(ty) => pairs::TYPE,
            Ty::Bool => "bool",
            Ty::I32 => "i32",
            Ty::U32 => "u32",
            Ty::I64 => "i64",
            Ty::U64 => "u64",
            Ty::F32 => "f32",
            Ty::F64 => "f64",
        }
    }

    fn array_type(&self, printer: &Printer<'_>, id: ArrayId) -> String {
        let (array, access) = (&printer.module.arrays[id], printer.access(id));
        let (ty, is_atomic) = match packed::is_packed(array) {
            true => (Ty::U32, access.written),
            false => (array.dtype.widened(), access.atomic),
        };
        let element = if is_atomic {
            format!("atomic<{}>", self.type_name(atomic_type(ty)))
        } else {
            self.type_name(ty).to_owned()
        };
        match array.space {
            Space::Global => format!("array<{element}>"),
            _ => (array.shape.iter().rev())
                .fold(element, |inner, size| format!("array<{inner}, {}>", size.max(&1))),
        }
    }
}

impl Dialect for Wgsl {
    fn reserves(&self, name: &str, top_level: bool) -> bool {
        RESERVED_SET.contains(name)
            || TAKEN.contains(name)
            || pairs::reserves(name)
            || name.starts_with("kiln_")
            || (top_level || name.starts_with("atomic")) && BUILTIN_IDENTIFIER_SET.contains(name)
    }

    fn lacks(&self, expr: &Expr) -> Option<&'static str> {
        math_in_library(expr).or_else(|| saturating_cast(expr))
    }

    fn literal(&self, value: Literal) -> Text {
        let (ty, size) = (value.ty(), value.as_f64().abs());
        let suffix = match ty {
            Ty::Bool => return Text::atom(value.is_true().to_string()),
            _ if self.is_pair(ty) => return pairs::literal(value),
            _ if size.is_nan() => return Text::atom(format!("kiln_nan_{}()", self.type_name(ty))),
            _ if size.is_infinite() => {
                let size = Text::atom(format!("kiln_infinity_{}()", self.type_name(ty)));
                return if value.as_f64() < 0.0 { size.prefixed("-") } else { size };
            }
            Ty::I64 if value == Literal::I64(i64::MIN) => {
                return Text::atom(format!("(-{}li - 1li)", i64::MAX));
            }
            // Without a suffix these are read as float64 first, which may lie outside float32's range.
            Ty::F32 if size != 0.0 && !(1e-30..1e30).contains(&size) => "f",
            Ty::I32 | Ty::F32 => "",
            Ty::U32 => "u",
            Ty::I64 => "li",
            Ty::U64 => "lu",
            Ty::F64 => "lf",
        };
        Text::number(format!("{value}{suffix}"))
    }

    fn cast(&self, value: Text, from: Ty, to: Ty) -> Text {
        if self.is_pair(from) || self.is_pair(to) {
            return pairs::cast(value, from, to);
        }
        // naga's SPIR-V extends by the sign of the new type, so the width changes first.
        let value = match (from, to) {
            (Ty::U32, Ty::I64) => Text::call("u64", [value]),
            (Ty::I32, Ty::U64) => Text::call("i64", [value]),
            _ => value,
        };
        Text::call(self.type_name(to), [value])
    }

    fn bitcast(&self, value: Text, from: Ty, to: Ty) -> Text {
        if from == to || self.is_pair(from) {
            value
        } else {
            Text::call(&format!("bitcast<{}>", self.type_name(to)), [value])
        }
    }

    fn select(&self, [condition, yes, no]: [Text; 3]) -> Text {
        // Among arguments, `a < b, c > d` would be read as a template.
        Text::call(
            "select",
            [no, yes]
                .map(|arm| arm.at_least(Binding::Sum))
                .into_iter()
                .chain([condition.to_string()]),
        )
    }

    fn binary(&self, op: BinaryOp, ty: Ty, [left, right]: [&Text; 2]) -> Option<Text> {
        let count = || match right.to_string() {
            _ if ty == Ty::U32 => right.clone(),
            digits if let Ok(count) = digits.trim_end_matches(['l', 'i', 'u']).parse::<u32>() => {
                Text::atom(format!("{count}u"))
            }
            _ => Text::call("u32", [right]),
        };
        match op {
            _ if self.is_pair(ty) => pairs::binary(op, ty, [left, right]),
            BinaryOp::Pow => Some(Text::call("pow", [left, right])),
            BinaryOp::Shl => Some(left.infix("<<", &count())),
            BinaryOp::Shr => Some(left.infix(">>", &count())),
            BinaryOp::BitXor if ty == Ty::Bool => Some(left.infix("!=", right)),
            _ => None,
        }
    }

    fn compare(&self, op: CompareOp, ty: Ty, [left, right]: [&Text; 2]) -> Option<Text> {
        match op {
            _ if self.is_pair(ty) => Some(pairs::compare(op, ty, [left, right])),
            // naga's `!=` is false for a NaN.
            CompareOp::Ne if ty.is_float() => Some(left.infix("==", right).prefixed("!")),
            _ => None,
        }
    }

    fn negate(&self, value: Text, ty: Ty) -> Text {
        if self.is_pair(ty) { Text::call("int64_neg", [value]) } else { value.prefixed("-") }
    }

    /// No binding holds 2³¹ elements.
    fn index(&self, index: Text, ty: Ty) -> Text {
        if ty == Ty::I32 { index } else { self.cast(index, ty, Ty::I32) }
    }

    fn math(&self, function: MathFn, ty: Ty, arguments: Vec<Text>) -> Text {
        let name = match function {
            MathFn::Abs if self.is_pair(ty) => "int64_abs",
            MathFn::Abs => "abs",
            MathFn::Rint => "round",
            _ => function.name(),
        };
        Text::call(name, arguments)
    }

    fn builtin(&self, builtin: Builtin, axis: usize, kernel: &Kernel) -> String {
        match INPUTS.iter().find(|input| input.0 == builtin) {
            Some((_, name, _)) => format!("i32({name}.{})", ["x", "y", "z"][axis]),
            None => kernel.geometry.threads[axis].to_string(),
        }
    }

    fn parameter(&self, name: &str, set: &str) -> String {
        format!("{set}.{name}")
    }

    fn load(&self, element: &Element<'_>) -> Text {
        let ty = element.array.dtype.widened();
        if packed::is_packed(element.array) {
            return Text::call(&packed::reader(&element.name), &element.indices);
        }
        if !element.is_atomic {
            return Text::atom(&element.text);
        }
        self.bitcast(Text::atom(format!("atomicLoad(&{})", element.text)), atomic_type(ty), ty)
    }

    fn store(&self, element: &Element<'_>, value: Text) -> String {
        let ty = element.array.dtype.widened();
        if packed::is_packed(element.array) {
            return Text::call(&packed::writer(&element.name), [&element.indices[0], &value])
                .to_string();
        }
        if !element.is_atomic {
            return format!("{} = {value}", element.text);
        }
        format!("atomicStore(&{}, {})", element.text, self.bitcast(value, ty, atomic_type(ty)))
    }

    fn atomic(
        &self,
        printer: &mut Printer<'_>,
        element: &Element<'_>,
        op: &AtomicOp,
        operands: Vec<Text>,
        wants_old: bool,
    ) -> Text {
        let ty = element.array.dtype.widened();
        let operands: Vec<Text> = operands
            .into_iter()
            .map(|operand| self.bitcast(operand, ty, atomic_type(ty)))
            .collect();
        let name = match op {
            AtomicOp::Add => "atomicAdd",
            AtomicOp::Min => "atomicMin",
            AtomicOp::Max => "atomicMax",
            AtomicOp::And => "atomicAnd",
            AtomicOp::Or => "atomicOr",
            AtomicOp::Xor => "atomicXor",
            AtomicOp::Exchange => "atomicExchange",
            AtomicOp::CompareExchange(_) => {
                // The weak exchange may fail for no reason, and is then tried again.
                let [address, wanted, new, result] = ["address", "wanted", "replacement", "swap"]
                    .map(|name| printer.namer.invent(name));
                let call = format!("atomicCompareExchangeWeak({address}, {wanted}, {new})");
                printer.line(format!("let {address} = &{};", element.text));
                printer.line(format!("let {wanted} = {};", operands[0]));
                printer.line(format!("let {new} = {};", operands[1]));
                printer.line(format!("var {result} = {call};"));
                printer
                    .open(format!("while (!{result}.exchanged && {result}.old_value == {wanted})"));
                printer.line(format!("{result} = {call};"));
                printer.close();
                return if wants_old {
                    self.bitcast(Text::atom(format!("{result}.old_value")), atomic_type(ty), ty)
                } else {
                    Text::atom("")
                };
            }
        };
        let call =
            Text::call(name, [Text::atom(&element.text).prefixed("&")].into_iter().chain(operands));
        if wants_old { self.bitcast(call, atomic_type(ty), ty) } else { call }
    }

    fn variable(&self, name: &str, ty: Ty, value: Option<&str>, kind: VariableKind) -> String {
        match (value, kind) {
            (None, _) => format!("var {name}: {}", self.type_name(ty)),
            (Some(value), VariableKind::Mutable) => format!("var {name} = {value}"),
            (Some(value), VariableKind::AssignedOnce) => format!("let {name} = {value}"),
            (Some(value), VariableKind::Constant) => {
                format!("const {name}: {} = {value}", self.type_name(ty))
            }
        }
    }

    fn barrier(&self, orders_global_memory: bool) -> &'static [&'static str] {
        if orders_global_memory {
            &["storageBarrier();", "workgroupBarrier();"]
        } else {
            &["workgroupBarrier();"]
        }
    }

    fn fence(&self) -> &'static str {
        unreachable!("WGSL has no fence, so a kernel with one is refused")
    }

    fn vote(&self, condition: Text) -> String {
        format!("kiln_any({condition})")
    }

    fn fault(&self, _: &str, code: usize, values: [(Text, Ty); 2]) -> String {
        let is_wide = values.iter().any(|(_, ty)| *ty != Ty::I32);
        let values = values.map(|(value, ty)| {
            if is_wide && ty != Ty::I64 { self.cast(value, ty, Ty::I64) } else { value }
        });
        let name = if is_wide { "kiln_fault_i64" } else { "kiln_fault" };
        format!("{name}({code}, local_id, group_id, {}, {})", values[0], values[1])
    }

    fn function_header(&self, name: &str, params: &[(String, Ty)], result: Ty) -> String {
        let params = params.iter().map(|(name, ty)| format!("{name}: {}", self.type_name(*ty)));
        format!("fn {} -> {}", Text::call(name, params), self.type_name(result))
    }

    fn prelude(&self, printer: &mut Printer<'_>) {
        let module = printer.module;
        let mut record = None;
        printer.line("");
        for (id, access) in printer.uses.arrays.clone() {
            let array = &module.arrays[id];
            if array.space == Space::Local {
                continue;
            }
            let (name, ty) = (printer.name_array(id), self.array_type(printer, id));
            printer.span = array.span;
            printer.line(match array.space {
                Space::Global => {
                    let mode = if access.written { "read_write" } else { "read" };
                    format!("@group(0) @binding({}) var<storage, {mode}> {name}: {ty};", id.index())
                }
                _ => format!("var<workgroup> {name}: {ty};"),
            });
            record = record.or((array.role == Role::Fault).then_some(name));
        }
        for (id, access) in printer.uses.arrays.clone() {
            if packed::is_packed(&module.arrays[id]) {
                let name = printer.arrays[&id].clone();
                packed::write_accessors(printer, &name, module.arrays[id].dtype, access);
            }
        }
        if let Some(record) = record {
            printer.paragraph(&include_str!("../prelude/fault.wgsl").replace("RECORD", &record));
        }
        let uses = &printer.uses;
        let paragraphs = [
            (uses.wide_faults && self.int64, include_str!("../prelude/fault_i64.wgsl")),
            (uses.votes, include_str!("../prelude/vote.wgsl")),
            (uses.non_finite.contains(&Ty::F32), include_str!("../prelude/non_finite_f32.wgsl")),
            (uses.non_finite.contains(&Ty::F64), include_str!("../prelude/non_finite_f64.wgsl")),
        ];
        paragraphs
            .into_iter()
            .filter(|(needed, _)| *needed)
            .for_each(|(_, text)| printer.paragraph(text));
    }

    fn epilogue(&self, printer: &mut Printer<'_>) {
        if !self.int64 {
            pairs::write_support(printer);
        }
    }

    fn open_kernel(
        &self,
        printer: &mut Printer<'_>,
        name: &str,
        kernel: &Kernel,
        interface: &Interface,
    ) {
        let module = printer.module;
        if !interface.scalars.is_empty() {
            printer.span = Span::NONE;
            let (ty, set) = (printer.namer.invent("Params"), printer.namer.invent("params"));
            printer.open(format!("struct {ty}"));
            for &id in &interface.scalars {
                let field = printer.name_parameter(id, &set);
                printer.line(format!("{field}: {},", self.type_name(module.constants[id].ty)));
            }
            printer.close();
            printer.line(format!("@group(1) @binding(0) var<uniform> {set}: {ty};"));
            printer.line("");
            printer.span = kernel.span;
        }
        let mut needed = [false; 3];
        walk_block(&kernel.body, &mut |stmt| {
            if matches!(stmt.kind, StmtKind::Fault { .. }) {
                needed[..2].fill(true);
            }
            stmt.walk_exprs(&mut |expr| {
                for (needed, input) in needed.iter_mut().zip(INPUTS) {
                    *needed |=
                        matches!(expr.kind, ExprKind::Builtin(builtin, _) if builtin == input.0);
                }
            });
        });
        let inputs = INPUTS.iter().zip(needed).filter(|(_, needed)| *needed);
        let params: Vec<String> = inputs
            .map(|((_, name, builtin), _)| format!("@builtin({builtin}) {name}: vec3<u32>"))
            .collect();
        let [x, y, z] = kernel.geometry.threads.map(|size| size.max(1));
        printer.line(format!("@compute @workgroup_size({x}, {y}, {z})"));
        printer.namer.open_scope();
        printer.open_with_list(&format!("fn {name}"), &params);
        for &(id, _) in
            interface.declared.iter().filter(|(id, _)| module.arrays[*id].space == Space::Local)
        {
            let name = printer.name_array(id);
            printer.span = module.arrays[id].span;
            printer.line(format!("var {name}: {};", self.array_type(printer, id)));
        }
    }
}

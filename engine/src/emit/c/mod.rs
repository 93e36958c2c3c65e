//! OpenCL C 1.2 and CUDA C, which differ in little but spelling.

use super::dialect::{Dialect, Element, VariableKind, saturating_cast};
use super::expr::{Binding, Text};
use super::printer::Printer;
use crate::ir::analysis::Interface;
use crate::ir::{
    AtomicOp, BinaryOp, Builtin, DType, Expr, ExprKind, Kernel, Literal, MathFn, Role, Space,
    StmtKind, Ty, any_stmt,
};

mod reserved;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum C {
    OpenCl,
    Cuda,
}

impl C {
    fn either<T>(self, opencl: T, cuda: T) -> T {
        if self == C::OpenCl { opencl } else { cuda }
    }

    fn type_name(self, ty: Ty) -> &'static str {
        if ty == Ty::Bool { "bool" } else { self.element_name(ty.dtype()) }
    }

    fn element_name(self, dtype: DType) -> &'static str {
        match dtype {
            DType::Bool | DType::U8 => self.either("uchar", "unsigned char"),
            DType::I8 => self.either("char", "signed char"),
            DType::I16 => "short",
            DType::U16 => self.either("ushort", "unsigned short"),
            DType::I32 => "int",
            DType::U32 => self.either("uint", "unsigned"),
            DType::I64 => self.either("long", "long long"),
            DType::U64 => self.either("ulong", "unsigned long long"),
            DType::F32 => "float",
            DType::F64 => "double",
        }
    }

    /// The name of a math function for a float type. OpenCL's are overloaded.
    fn float_function(self, name: &str, ty: Ty) -> String {
        format!("{name}{}", if self == C::Cuda && ty == Ty::F32 { "f" } else { "" })
    }

    fn plain_cast(self, value: Text, to: Ty) -> Text {
        value.prefixed(&format!("({})", self.type_name(to)))
    }
}

impl Dialect for C {
    fn reserves(&self, name: &str, top_level: bool) -> bool {
        reserved::is_reserved(name, top_level)
    }

    fn lacks(&self, expr: &Expr) -> Option<&'static str> {
        match expr.kind {
            // C leaves signed overflow undefined.
            ExprKind::Binary(BinaryOp::WrappingAdd, _) => Some("wrapping_add"),
            ExprKind::Binary(BinaryOp::WrappingSub, _) => Some("wrapping_sub"),
            ExprKind::Binary(BinaryOp::WrappingMul, _) => Some("wrapping_mul"),
            ExprKind::Math(MathFn::Abs, _) if expr.ty.is_int() => Some("wrapping_abs"),
            _ => saturating_cast(expr).filter(|_| *self == C::Cuda),
        }
    }

    fn literal(&self, value: Literal) -> Text {
        let ty = value.ty();
        let suffix = match ty {
            Ty::Bool | Ty::I32 | Ty::F64 => "",
            Ty::U32 => "u",
            Ty::I64 => self.either("L", "LL"),
            Ty::U64 => self.either("UL", "ULL"),
            Ty::F32 => "f",
        };
        match value {
            Literal::Bool(value) => Text::atom(value.to_string()),
            _ if !value.as_f64().is_finite() => {
                let [nan, infinity] =
                    self.either(["NAN", "INFINITY"], ["kiln_nan()", "kiln_infinity()"]);
                let size = Text::atom(if value.as_f64().is_nan() { nan } else { infinity });
                let size = if ty == Ty::F64 { self.plain_cast(size, ty) } else { size };
                if value.as_f64() < 0.0 { size.prefixed("-") } else { size }
            }
            // The least integer is one beyond what a literal and a minus sign can write.
            _ if ty.is_signed() && value.as_int() == Some(ty.bounds().0) => {
                Text::atom(format!("(-{}{suffix} - 1)", ty.bounds().1))
            }
            _ => Text::number(format!("{value}{suffix}")),
        }
    }

    fn cast(&self, value: Text, from: Ty, to: Ty) -> Text {
        if *self == C::OpenCl && from.is_float() && to.is_int() {
            return Text::call(&format!("convert_{}_sat", self.type_name(to)), [value]);
        }
        self.plain_cast(value, to)
    }

    fn bitcast(&self, value: Text, from: Ty, to: Ty) -> Text {
        match (self, from, to) {
            (C::OpenCl, ..) => Text::call(&format!("as_{}", self.type_name(to)), [value]),
            (_, Ty::F32, Ty::I32) => Text::call("__float_as_int", [value]),
            (_, Ty::F32, _) => Text::call("__float_as_uint", [value]),
            (_, Ty::I32, Ty::F32) => Text::call("__int_as_float", [value]),
            (_, _, Ty::F32) => Text::call("__uint_as_float", [value]),
            (_, Ty::F64, _) => self.plain_cast(Text::call("__double_as_longlong", [value]), to),
            (_, _, Ty::F64) => Text::call("__longlong_as_double", [value]),
            _ => self.plain_cast(value, to),
        }
    }

    fn select(&self, [condition, yes, no]: [Text; 3]) -> Text {
        Text::new(
            Binding::Choice,
            format!("{} ? {} : {no}", condition.at_least(Binding::Or), yes.at_least(Binding::Or)),
        )
    }

    fn binary(&self, op: BinaryOp, ty: Ty, [left, right]: [&Text; 2]) -> Option<Text> {
        match op {
            BinaryOp::Pow => Some(Text::call(&self.float_function("pow", ty), [left, right])),
            // C leaves it undefined to shift a negative number left, or bits out of a signed one.
            BinaryOp::Shl if ty.is_signed() => {
                Some(self.plain_cast(
                    self.plain_cast(left.clone(), ty.unsigned()).infix("<<", right),
                    ty,
                ))
            }
            _ => None,
        }
    }

    fn math(&self, function: MathFn, ty: Ty, arguments: Vec<Text>) -> Text {
        if function.result(ty) == Ty::Bool {
            // In C these give any nonzero int for true.
            return Text::call(function.name(), arguments).infix("!=", &Text::atom("0"));
        }
        Text::call(&self.float_function(function.name(), ty), arguments)
    }

    fn builtin(&self, builtin: Builtin, axis: usize, kernel: &Kernel) -> String {
        if builtin == Builtin::BlockSize {
            return kernel.geometry.threads[axis].max(1).to_string();
        }
        let function =
            ["get_local_id", "get_group_id", "get_local_size", "get_num_groups"][builtin as usize];
        let vector = ["threadIdx", "blockIdx", "blockDim", "gridDim"][builtin as usize];
        self.either(format!("{function}({axis})"), format!("{vector}.{}", ["x", "y", "z"][axis]))
    }

    fn parameter(&self, name: &str, _: &str) -> String {
        name.to_owned()
    }

    fn load(&self, element: &Element<'_>) -> Text {
        let text = Text::atom(&element.text);
        match element.array.dtype {
            DType::Bool => text.infix("!=", &Text::atom("0")),
            dtype if dtype.size() < 4 => self.plain_cast(text, Ty::I32),
            _ => text,
        }
    }

    fn store(&self, element: &Element<'_>, value: Text) -> String {
        let dtype = element.array.dtype;
        let value = if dtype.size() < 4 {
            value.prefixed(&format!("({})", self.element_name(dtype)))
        } else {
            value
        };
        format!("{} = {value}", element.text)
    }

    fn atomic(
        &self,
        _: &mut Printer<'_>,
        element: &Element<'_>,
        op: &AtomicOp,
        operands: Vec<Text>,
        wants_old: bool,
    ) -> Text {
        let ty = element.array.dtype.widened();
        let [opencl, cuda] = match op {
            AtomicOp::Add => ["add", "Add"],
            AtomicOp::Min => ["min", "Min"],
            AtomicOp::Max => ["max", "Max"],
            AtomicOp::And => ["and", "And"],
            AtomicOp::Or => ["or", "Or"],
            AtomicOp::Xor => ["xor", "Xor"],
            AtomicOp::Exchange => ["xchg", "Exch"],
            AtomicOp::CompareExchange(_) => ["cmpxchg", "CAS"],
        };
        let name = self.either(
            format!("{}_{opencl}", if ty.is_wide() { "atom" } else { "atomic" }),
            format!("atomic{cuda}"),
        );
        // Where there is no overload for the element's type, its bits go through the unsigned one.
        let has_overload = match op {
            AtomicOp::Add if ty.is_float() => true,
            AtomicOp::Min | AtomicOp::Max => true,
            _ => !ty.is_float() && (*self == C::OpenCl || ty != Ty::I64),
        };
        let address = Text::atom(&element.text).prefixed("&");
        if has_overload {
            return Text::call(&name, [address].into_iter().chain(operands));
        }
        let space = self.either(
            if element.array.space == Space::Global {
                "volatile global "
            } else {
                "volatile local "
            },
            "",
        );
        let address = address.prefixed(&format!("({space}{} *)", self.type_name(ty.unsigned())));
        let operands = operands.into_iter().map(|operand| self.bitcast(operand, ty, ty.unsigned()));
        let call = Text::call(&name, [address].into_iter().chain(operands));
        if wants_old { self.bitcast(call, ty.unsigned(), ty) } else { call }
    }

    fn variable(&self, name: &str, ty: Ty, value: Option<&str>, kind: VariableKind) -> String {
        let qualifier = if kind == VariableKind::Mutable { "" } else { "const " };
        format!(
            "{qualifier}{} {name}{}",
            self.type_name(ty),
            value.map(|value| format!(" = {value}")).unwrap_or_default()
        )
    }

    fn asks_to_unroll(&self, in_barrier_loop: bool) -> bool {
        // PoCL would hoist each round's addresses, and keep them in memory for every thread.
        *self == C::Cuda || !in_barrier_loop
    }

    fn barrier(&self, orders_global_memory: bool) -> &'static [&'static str] {
        match self {
            C::Cuda => &["__syncthreads();"],
            C::OpenCl if orders_global_memory => {
                &["barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"]
            }
            C::OpenCl => &["barrier(CLK_LOCAL_MEM_FENCE);"],
        }
    }

    fn fence(&self) -> &'static str {
        self.either("mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);", "__threadfence();")
    }

    fn vote(&self, condition: Text) -> String {
        self.either(
            format!("kiln_any(&kiln_vote, {condition})"),
            format!("__syncthreads_or({condition})"),
        )
    }

    fn fault(
        &self,
        record: &str,
        code: usize,
        [(first, _), (second, _)]: [(Text, Ty); 2],
    ) -> String {
        format!("kiln_fault({record}, {code}, {first}, {second})")
    }

    fn function_header(&self, name: &str, params: &[(String, Ty)], result: Ty) -> String {
        let params = params.iter().map(|(name, ty)| format!("{} {name}", self.type_name(*ty)));
        format!(
            "{}{} {}",
            self.either("", "__device__ "),
            self.type_name(result),
            Text::call(name, params)
        )
    }

    fn prelude(&self, printer: &mut Printer<'_>) {
        let uses = &printer.uses;
        let faults = printer
            .module
            .array_for(Role::Fault)
            .is_some_and(|record| uses.arrays.contains_key(&record));
        let paragraphs = self.either(
            vec![
                (uses.float64, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable"),
                (uses.atomics64, "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable"),
                (faults, include_str!("../prelude/fault.cl")),
                (uses.votes, include_str!("../prelude/vote.cl")),
            ],
            vec![
                (!uses.non_finite.is_empty(), include_str!("../prelude/non_finite.cu")),
                (faults, include_str!("../prelude/fault.cu")),
            ],
        );
        paragraphs
            .into_iter()
            .filter(|(needed, _)| *needed)
            .for_each(|(_, text)| printer.paragraph(text));
    }

    fn open_kernel(
        &self,
        printer: &mut Printer<'_>,
        name: &str,
        kernel: &Kernel,
        interface: &Interface,
    ) {
        let module = printer.module;
        let [x, y, z] = kernel.geometry.threads.map(|size| size.max(1));
        printer.line(self.either(
            format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))"),
            format!("extern \"C\" __global__ void __launch_bounds__({})", x * y * z),
        ));
        printer.namer.open_scope();
        let synchronises = any_stmt(&kernel.body, |kind| {
            matches!(
                kind,
                StmtKind::Barrier
                    | StmtKind::Fence
                    | StmtKind::Vote { .. }
                    | StmtKind::Atomic { .. }
            )
        });
        let mut params = Vec::new();
        for &(id, access) in &interface.buffers {
            let constness = if access.written { "" } else { "const " };
            // `restrict` would let a compiler keep a value that another thread has since changed.
            let restrict = if access.written && (synchronises || access.atomic) {
                ""
            } else {
                self.either("restrict ", "__restrict__ ")
            };
            // A multiprocessor's cache could otherwise keep what was read before a lock was taken.
            let constness = if access.written
                && !access.atomic
                && (printer.takes_locks || any_stmt(&kernel.body, |kind| *kind == StmtKind::Fence))
            {
                "volatile "
            } else {
                constness
            };
            let (space, element) =
                (self.either("global ", ""), self.element_name(module.arrays[id].dtype));
            params
                .push(format!("{space}{constness}{element} *{restrict}{}", printer.name_array(id)));
        }
        params.extend(interface.scalars.iter().map(|&id| {
            format!(
                "{} {}",
                self.type_name(module.constants[id].ty),
                printer.name_parameter(id, "")
            )
        }));
        printer.open_with_list(&format!("{}{name}", self.either("kernel void ", "")), &params);
        if *self == C::OpenCl
            && any_stmt(&kernel.body, |kind| matches!(kind, StmtKind::Vote { .. }))
        {
            printer.line("local int kiln_vote;");
        }
        for &(id, _) in &interface.declared {
            let array = &module.arrays[id];
            let space = if array.space == Space::Shared {
                self.either("local ", "__shared__ ")
            } else {
                ""
            };
            let sizes: String =
                array.shape.iter().map(|size| format!("[{}]", size.max(&1))).collect();
            let name = printer.name_array(id);
            printer.span = array.span;
            printer.line(format!("{space}{} {name}{sizes};", self.element_name(array.dtype)));
        }
    }
}

//! Random kernels with every kind of control flow, against the reference.

use super::*;

const INPUT: u64 = 3000;
const LOCAL: u64 = 3;
const VARS: usize = 5;

struct Generator {
    rng: fastrand::Rng,
    module: Module,
    vars: Vec<VarId>,
    counters: Vec<VarId>,
    in_kernel: bool,
}

/// The module's arrays.
fn ids() -> [ArrayId; 3] {
    [0, 1, 2].map(ArrayId::new)
}

impl Generator {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn below(&mut self, limit: u64, depth: u32) -> Expr {
        self.number(depth).binary(BinaryOp::FloorMod, int(limit as i32))
    }

    fn number(&mut self, depth: u32) -> Expr {
        use BinaryOp::*;
        let [input, _, local] = ids();
        let inner = depth.saturating_sub(1);
        match self.rng.u32(..if depth == 0 { 6 } else { 16 }) {
            0 => int(self.pick(&[-7, -1, 0, 1, 2, 3, 16, 100, 1 << 22, i32::MAX])),
            1 if self.in_kernel => {
                let builtin = self.pick(&[Builtin::ThreadIndex, Builtin::BlockIndex]);
                Expr::builtin(builtin, self.rng.usize(..3))
            }
            2 if self.in_kernel => thread_id(),
            3 if !self.counters.is_empty() => {
                self.module.read(self.counters[self.rng.usize(..self.counters.len())])
            }
            6..=8 => {
                let op = self.pick(&[
                    WrappingAdd,
                    WrappingSub,
                    WrappingMul,
                    Min,
                    Max,
                    WrapIndex,
                    BitXor,
                ]);
                self.number(inner).binary(op, self.number(inner))
            }
            9 => {
                let op = self.pick(&[FloorDiv, FloorMod, Div, Rem, Shl, Shr]);
                self.number(inner).binary(op, int(self.pick(&[1, 2, 5, 16])))
            }
            10 => Expr::select(self.condition(inner), self.number(inner), self.number(inner)),
            11 if self.in_kernel => Expr::load(place(input, self.below(INPUT, inner)), Ty::I32),
            12 if self.in_kernel => Expr::load(place(local, self.below(LOCAL, inner)), Ty::I32),
            13 if !self.module.functions.is_empty() => {
                let function = FunctionId::new(self.rng.usize(..self.module.functions.len()));
                let first = self.number(inner);
                let second = if self.rng.bool() { first.clone() } else { self.number(inner) };
                let arguments = vec![first, second];
                Expr { ty: Ty::I32, kind: ExprKind::Call(function, arguments) }
            }
            14 => {
                let ty = self.pick(&[Ty::I64, Ty::U32, Ty::U64]);
                let (a, b) = (self.number(inner).cast(ty), self.number(inner).cast(ty));
                a.binary(self.pick(&[Sub, Min, Mul]), b).binary(Shr, Expr::int(ty, 1)).cast(Ty::I32)
            }
            _ => self.module.read(self.vars[self.rng.usize(..VARS)]),
        }
    }

    fn condition(&mut self, depth: u32) -> Expr {
        use CompareOp::*;
        match self.rng.u32(..if depth == 0 { 1 } else { 6 }) {
            1 => self.condition(depth - 1).and(self.condition(depth - 1)),
            2 => self.condition(depth - 1).or(self.condition(depth - 1)),
            3 => Expr::unary(UnaryOp::Not, self.condition(depth - 1)),
            _ => {
                self.number(depth).compare(self.pick(&[Eq, Ne, Lt, Le, Gt, Ge]), self.number(depth))
            }
        }
    }

    fn block(&mut self, depth: u32) -> Block {
        (0..self.rng.u32(1..5)).map(|_| self.stmt(depth)).collect()
    }

    fn stmt(&mut self, depth: u32) -> Stmt {
        match self.rng.u32(..if depth == 0 { 6 } else { 10 }) {
            0 if self.in_kernel => store(ids()[2], self.below(LOCAL, 1), self.number(2)),
            1 => {
                let jump = match self.rng.u32(..5) {
                    0 | 1 if !self.counters.is_empty() => StmtKind::Break,
                    2 | 3 if !self.counters.is_empty() => StmtKind::Continue,
                    _ => StmtKind::Return((!self.in_kernel).then(|| self.number(1))),
                };
                when(self.condition(1), vec![stmt(jump)])
            }
            2 if self.in_kernel => {
                let var = self.rng.usize(..VARS);
                self.report(var)
            }
            6 | 7 => {
                let (condition, mut then) = (self.condition(2), self.block(depth - 1));
                let jump = self.rng.choice([StmtKind::Break, StmtKind::Continue]).map(stmt);
                then.extend(jump.filter(|_| !self.counters.is_empty() && self.rng.bool()));
                let otherwise = if self.rng.bool() { self.block(depth - 1) } else { Vec::new() };
                stmt(StmtKind::If { condition, then, otherwise })
            }
            8 | 9 => {
                let (end, counter) = (self.below(4, 1), self.module.add_var("i", Ty::I32));
                self.counters.push(counter);
                let body = self.block(depth - 1);
                self.counters.pop();
                count_to(counter, end, body)
            }
            _ => stmt(StmtKind::Assign(self.vars[self.rng.usize(..VARS)], self.number(2))),
        }
    }

    /// Mixes a variable into the thread's output.
    fn report(&self, var: usize) -> Stmt {
        let before = Expr::load(place(ids()[1], thread_id()), Ty::I32);
        let mixed = before.binary(BinaryOp::WrappingMul, int(31));
        store(
            ids()[1],
            thread_id(),
            mixed.binary(BinaryOp::WrappingAdd, self.module.read(self.vars[var])),
        )
    }

    fn fresh_vars(&mut self) {
        self.vars = (0..VARS).map(|_| self.module.add_var("v", Ty::I32)).collect();
    }
}

fn generate(seed: u64) -> Module {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (threads, blocks) = rng
        .choice([
            ([1, 1, 1], [1, 1, 1]),
            ([1, 1, 1], [1, 70, 2]),
            ([100, 1, 1], [7, 1, 1]),
            ([16, 4, 1], [3, 2, 1]),
            ([5, 3, 2], [5, 1, 2]),
            ([1301, 1, 1], [1, 1, 1]),
        ])
        .unwrap();
    let mut module = module(threads, blocks);
    let count = module.kernels[0].geometry.thread_count();
    add_array(&mut module, Space::Global, DType::I32, &[INPUT]);
    add_array(&mut module, Space::Global, DType::I32, &[count]);
    let local = add_array(&mut module, Space::Local, DType::I16, &[LOCAL]);
    let mut it =
        Generator { rng, module, vars: Vec::new(), counters: Vec::new(), in_kernel: false };
    for _ in 0..2 {
        it.fresh_vars();
        let mut body = it.block(1);
        body.push(stmt(StmtKind::Return(Some(it.number(1)))));
        let (name, span, params) = ("f".into(), body[0].span, it.vars[..2].to_vec());
        it.module.functions.add(Function { name, span, params, result: Ty::I32, body });
    }
    it.fresh_vars();
    it.in_kernel = true;
    let mut body: Block = (0..LOCAL as i32).map(|at| store(local, int(at), int(at))).collect();
    for _ in 0..3 {
        body.extend(it.block(2));
    }
    body.extend((0..it.rng.usize(1..VARS)).map(|var| it.report(var)));
    it.module.kernels[0].body = body;
    it.module
}

#[test]
fn random_kernels_agree_with_the_reference() {
    for seed in 0..300 {
        let module = generate(seed);
        let arrays = || -> Vec<_> {
            let values = |len| (0..len as i32).map(|at| Literal::I32(at * at % 23 - 8));
            module.arrays.iter().map(|(_, it)| array_of(it.dtype, values(it.shape[0]))).collect()
        };
        let mut expected = arrays();
        reference::run(&module, &mut expected);
        let native = (seed < 40).then(|| (Way::native(seed as usize), 2));
        for (way, cores) in Way::executors().into_iter().zip([3, 1, 1]).chain(native) {
            let mut actual = arrays();
            run_on(way, cores, &module, &mut actual);
            assert!(actual[1].bytes() == expected[1].bytes(), "seed {seed} differs on {way:?}");
        }
    }
}

#[test]
fn helpers_that_inline_without_end_are_refused() {
    let mut module = module([1; 3], [1; 3]);
    let output = add_array(&mut module, Space::Global, DType::I32, &[1]);
    let mut value = int(1);
    for _ in 0..60 {
        let body =
            vec![stmt(StmtKind::Return(Some(value.clone().binary(BinaryOp::BitXor, value))))];
        let (name, span) = ("f".into(), body[0].span);
        let id =
            module.functions.add(Function { name, span, params: vec![], result: Ty::I32, body });
        value = Expr { ty: Ty::I32, kind: ExprKind::Call(id, Vec::new()) };
    }
    module.kernels[0].body = vec![store(output, int(0), value)];
    assert!(lanes::lower(&module, &module.kernels[0]).is_err());
}

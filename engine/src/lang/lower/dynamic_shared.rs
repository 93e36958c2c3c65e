//! Numba's dynamic shared memory, which a kernel may see as several types.
//!
//! Each type gets an array of its own while the kernel is lowered. The IR cannot lay two arrays
//! over one another, so afterwards their accesses become those of one array of words.

use super::spaces::UNNAMED;
use super::{Lowerer, Lowering};
use crate::diagnostic::Span;
use crate::ir::{
    ArrayId, AtomicOp, BinaryOp, Block, DType, Expr, ExprKind, Place, Space, Stmt, StmtKind, Ty,
    expand_block, rewrite_exprs, walk_block,
};
use crate::lang::DYNAMIC_SHARED_BYTES;
use crate::lang::value::View;

impl Lowerer<'_> {
    /// `cuda.shared.array(0, dtype)`: all of the shared memory that the launch asks for.
    pub(super) fn dynamic_shared(
        &mut self,
        span: Span,
        dtype: DType,
        mut shape: Vec<u64>,
    ) -> Lowering<View> {
        let asked = self.overrides.iter().find(|(name, _)| name == DYNAMIC_SHARED_BYTES);
        let Some(bytes) =
            asked.and_then(|(_, it)| u64::try_from(it.value.as_int()?).ok()).filter(|&it| it > 0)
        else {
            let help = format!(
                "give its size in the launch, as in `kernel[blocks, threads, 0, 1024]`, or as `{DYNAMIC_SHARED_BYTES}` under `[params]`"
            );
            return self.fail(
                span,
                "this needs dynamic shared memory, and the launch asks for none",
                help,
            );
        };
        shape[0] = bytes / (dtype.size() * shape.len()) as u64;
        let is_it = |view: &&View| {
            let array = &self.module.arrays[view.array];
            (array.dtype, &array.shape) == (dtype, &shape)
        };
        if let Some(view) = self.dynamic_shared.iter().find(is_it) {
            return Ok(view.clone());
        }
        let view = self.new_array(span, UNNAMED, Space::Shared, dtype, shape)?;
        Ok(self.dynamic_shared.push_mut(view).clone())
    }

    pub(super) fn join_dynamic_shared(&mut self, body: &mut Block) -> Lowering<()> {
        let arrays: Vec<_> = self.dynamic_shared.iter().map(|view| view.array).collect();
        if arrays.len() < 2 {
            return Ok(());
        }
        let dtype = self.word_type(&arrays, body)?;
        let size = |&id: &ArrayId| {
            let array = &self.module.arrays[id];
            (array.element_count() * array.dtype.size() as u64).div_ceil(4)
        };
        let (count, span) = (arrays.iter().map(size).max(), self.module.arrays[arrays[0]].span);
        let array = self
            .new_array(span, "dynamic", Space::Shared, dtype, count.into_iter().collect())?
            .array;
        let words = Words { array, ty: dtype.widened() };
        let dtypes: Vec<_> = arrays.iter().map(|&id| (id, self.module.arrays[id].dtype)).collect();
        let element = |place: &Place| {
            let (_, dtype) = dtypes.iter().find(|(id, _)| *id == place.array)?;
            // Only an array of complex numbers has a second axis, of two parts.
            let pair = |number, part| times(number, 2).binary(BinaryOp::Add, part);
            Some((*dtype, place.indices.iter().cloned().reduce(pair)?))
        };
        rewrite_exprs(body, &mut |expr| match &expr.kind {
            ExprKind::Load(place) if let Some((dtype, index)) = element(place) => {
                words.load(dtype, index)
            }
            _ => expr,
        });
        expand_block(body, &mut |mut stmt, block| {
            let Some((dtype, index)) = stmt.written().and_then(element) else {
                return block.push(stmt);
            };
            match &mut stmt.kind {
                StmtKind::Store(_, value) => {
                    // A store to one word must not change where the next goes, or what it holds.
                    let [index, value] =
                        [("index", index), ("value", value.take())].map(|(name, expr)| {
                            let var = self.module.add_temporary(name, expr.ty);
                            block.push(Stmt::assign(stmt.span, var, expr));
                            self.module.read(var)
                        });
                    block.extend(
                        words
                            .store(dtype, index, value)
                            .into_iter()
                            .map(|kind| Stmt::new(stmt.span, kind)),
                    );
                }
                _ => {
                    stmt.each_place_mut(|place| {
                        place.array = if element(place).is_some() { array } else { place.array }
                    });
                    block.push(stmt);
                }
            }
        });
        Ok(())
    }

    /// The words are of the type that the kernel's atomics need.
    fn word_type(&mut self, arrays: &[ArrayId], body: &Block) -> Lowering<DType> {
        let mut atomics = Vec::new();
        walk_block(body, &mut |stmt| match &stmt.kind {
            StmtKind::Atomic { place, .. } if arrays.contains(&place.array) => {
                atomics.push((stmt.span, self.module.arrays[place.array].dtype));
            }
            _ => {}
        });
        let words = atomics.first().map_or(DType::U32, |first| first.1);
        match atomics.iter().find(|it| it.1 != words || !matches!(words, DType::I32 | DType::U32)) {
            Some(&(span, dtype)) => self.fail(
                span,
                format!("dynamic shared memory that has several types allows atomics only on int32 or only on uint32, and this is on {dtype}"),
                "give this array a constant shape",
            ),
            None => Ok(words),
        }
    }
}

fn times(index: Expr, factor: i64) -> Expr {
    let ty = index.ty;
    index.binary(BinaryOp::Mul, Expr::int(ty, factor))
}

struct Words {
    array: ArrayId,
    ty: Ty,
}

impl Words {
    /// The word that an element starts in, or the one `after` that.
    fn place(&self, dtype: DType, index: &Expr, after: i64) -> Place {
        let int = |value: i64| Expr::int(index.ty, value);
        let word = match dtype.size() as i64 {
            4 => index.clone(),
            8 => times(index.clone(), 2).binary(BinaryOp::Add, int(after)),
            size => index.clone().binary(BinaryOp::Div, int(4 / size)),
        };
        Place { array: self.array, indices: vec![word] }
    }

    /// How far up its word an element of 8 or 16 bits is.
    fn shift(dtype: DType, index: &Expr) -> Expr {
        let bits = times(index.clone(), 8 * dtype.size() as i64).cast(Ty::U32);
        bits.binary(BinaryOp::BitAnd, Expr::int(Ty::U32, 31))
    }

    fn load(&self, dtype: DType, index: Expr) -> Expr {
        let word = |after| Expr::load(self.place(dtype, &index, after), self.ty).cast(Ty::U32);
        let (ty, spare) = (dtype.widened(), 32 - 8 * dtype.size() as i64);
        let bits = match spare {
            0 => word(0),
            ..0 => {
                let high = word(1).cast(Ty::U64).binary(BinaryOp::Shl, Expr::int(Ty::U64, 32));
                high.binary(BinaryOp::BitOr, word(0).cast(Ty::U64))
            }
            _ => {
                let lowest = word(0).binary(BinaryOp::Shr, Words::shift(dtype, &index));
                let highest = lowest.binary(BinaryOp::Shl, Expr::int(Ty::U32, spare));
                let extended = if dtype.bounds().0 < 0 { Ty::I32 } else { Ty::U32 };
                highest.cast(extended).binary(BinaryOp::Shr, Expr::int(extended, spare))
            }
        };
        if ty.is_float() { bits.bitcast(ty) } else { bits.cast(ty) }
    }

    fn store(&self, dtype: DType, index: Expr, value: Expr) -> Vec<StmtKind> {
        let unsigned = if value.ty.is_wide() { Ty::U64 } else { Ty::U32 };
        let bits = if value.ty.is_float() { value.bitcast(unsigned) } else { value.cast(unsigned) };
        let place = |after| self.place(dtype, &index, after);
        let store = |after, bits: Expr| StmtKind::Store(place(after), bits.cast(self.ty));
        match dtype.size() {
            4 => vec![store(0, bits)],
            8 => vec![
                store(0, bits.clone()),
                store(1, bits.binary(BinaryOp::Shr, Expr::int(Ty::U64, 32))),
            ],
            // Other threads may be storing the word's other elements.
            size => {
                let mask = Expr::int(Ty::U32, (1_i64 << (8 * size)) - 1);
                let placed = |bits: Expr| bits.binary(BinaryOp::Shl, Words::shift(dtype, &index));
                let others =
                    placed(mask.clone()).binary(BinaryOp::BitXor, Expr::int(Ty::U32, u32::MAX));
                let update = |(op, value): (_, Expr)| StmtKind::Atomic {
                    op,
                    place: place(0),
                    value: value.cast(self.ty),
                    old: None,
                };
                [
                    (AtomicOp::And, others),
                    (AtomicOp::Or, placed(bits.binary(BinaryOp::BitAnd, mask))),
                ]
                .map(update)
                .into()
            }
        }
    }
}

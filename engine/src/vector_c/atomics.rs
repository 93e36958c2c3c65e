//! Atomic updates. A batch's lanes take their turns in order, as in the executor.

use super::printer::{Printer, c};
use super::value::{Value, c_type};
use crate::ir::{CompareOp, Space, Ty};
use crate::lanes::Update;

impl Printer<'_> {
    /// Gives what each lane's element held, if that `is_wanted`.
    pub fn atomic(
        &mut self,
        update: Update,
        array: usize,
        [index, value, expected]: [Value; 3],
        is_wanted: bool,
    ) -> Option<Value> {
        let (ty, active) = (value.ty, self.active());
        let is_global = self.program.arrays[array].space == Space::Global;
        let is_contended = if is_global { format!("is_contended{array}") } else { "0".into() };
        let (old, keep) = match (is_wanted, self.layout.is_scalar()) {
            (false, _) => (None, String::new()),
            (true, true) => {
                let old = self.bind(&Value::uniform(ty, "0"));
                let keep = format!("{} = now; ", old.scalar()?);
                (Some(old), keep)
            }
            (true, false) => {
                let old = self.lane_results(ty);
                (
                    Some(Value::varying(ty, format!("{old}.all"))),
                    format!("{old}.lanes[lane] = now; "),
                )
            }
        };
        let turn = |it: &[String]| format!("{keep}now = {};", updated(update, ty, &it[0], &it[1]));
        let name = c_type(ty);

        if let Some((is_inside, element)) = self.element(array, &index) {
            // All the lanes' turns are one step for other cores.
            let turns = match update.identity(ty).filter(|_| !is_wanted && update.folds(ty)) {
                Some(identity) if !self.layout.is_scalar() => {
                    let total = self.fold(update, &active, &value, &Value::known(identity));
                    turn(&[total.clone(), total])
                }
                _ => self.for_each_lane(&active, &[value, expected], false, turn),
            };
            c!(self, "if ({is_inside}) UPDATE({name}, &{element}, {is_contended}, {turns})");
            return old;
        }

        let (at, length) = self.position(array, &index);
        let is_inside = self.compare(CompareOp::Lt, &at, &length);
        let lanes = self.and(&active, &is_inside);
        let expected = if update == Update::CompareExchange { expected } else { Value::int(ty, 0) };
        let operands = [value, expected, at];
        let mut each = |is_contended: bool| {
            self.for_each_lane(&lanes, &operands, !is_contended, |it| {
                let element = format!("&array{array}[{}]", it[2]);
                format!("UPDATE({name}, {element}, {}, {})", u8::from(is_contended), turn(it))
            })
        };
        let (slow, quick) = (each(true), each(false));
        c!(self, "if ({is_contended}) {{ {slow} }}");
        c!(self, "else {{ {quick} }}");
        self.usage.is_scattered = true;
        old
    }

    /// The C for the active lanes' values, combined.
    fn fold(&mut self, update: Update, active: &Value, value: &Value, identity: &Value) -> String {
        let (ty, name, total) = (c_type(value.ty), function(update), self.fresh_name());
        let counted = self.select(active, value, identity);
        let (counted, identity) = (self.vector(&counted), self.vector(identity));
        c!(self, "{ty}v {total}s = {identity};");
        c!(self, "EACH({total}s = {name}_{ty}v({total}s, {counted}));");
        c!(self, "const {ty} {total} = FOLDED({name}, {ty}, {}, {total}s);", value.ty.bits());
        total
    }
}

fn function(update: Update) -> &'static str {
    match update {
        Update::Add => "add",
        Update::Min => "min",
        Update::Max => "max",
        Update::And => "and",
        Update::Or => "or",
        _ => "xor",
    }
}

/// The C for what an update makes of `now`.
fn updated(update: Update, ty: Ty, value: &str, expected: &str) -> String {
    let (name, bits) = (c_type(ty), c_type(ty.unsigned()));
    match update {
        Update::Exchange => value.to_owned(),
        Update::CompareExchange if ty.is_float() => {
            format!("{bits}_of_{name}(now) == {bits}_of_{name}({expected}) ? {value} : now")
        }
        Update::CompareExchange => format!("now == {expected} ? {value} : now"),
        _ => format!("{}_{name}(now, {value})", function(update)),
    }
}

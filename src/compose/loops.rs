//! Proving that a kernel's loops end, so that wgpu need not guard them.
//!
//! A driver may miscompile a loop that never ends, so wgpu gives each a 64-bit counter, which takes
//! 9 instructions a turn on RDNA2. The proof here is from naga's IR and holds for any data.

use naga::{BinaryOperator, Block, Expression, Function, Handle, Literal, Module, Span, Statement};

/// Whether every loop that `function` can reach is counted, and is in a place that `is_trusted`.
pub(crate) fn all_loops_end(
    module: &Module,
    function: &Function,
    is_trusted: &dyn Fn(Span) -> bool,
) -> bool {
    statements(&function.body).into_iter().all(|(statement, &span)| match statement {
        Statement::Loop { body, continuing, .. } => {
            is_trusted(span) && is_counted(function, body, continuing)
        }
        Statement::Call { function, .. } => {
            all_loops_end(module, &module.functions[*function], is_trusted)
        }
        _ => true,
    })
}

/// Whether a loop is `for (…; i < limit; i++)`, with a local `i` that its body cannot write.
/// Whatever `limit` is, and however it changes, `i` then rises at each turn and cannot wrap.
fn is_counted(function: &Function, body: &Block, continuing: &Block) -> bool {
    let expression = |handle: Handle<Expression>| &function.expressions[handle];
    let mut effects = continuing.iter().filter(|step| !matches!(step, Statement::Emit(_)));
    let (Some(&Statement::Store { pointer: counter, value }), None) =
        (effects.next(), effects.next())
    else {
        return false;
    };
    let is_counter = |pointer| expression(pointer) == expression(counter);
    // A `let` from before the loop is a load too, so the load must be among these statements.
    let loads_counter = |block: &[Statement], handle| {
        matches!(*expression(handle), Expression::Load { pointer } if is_counter(pointer))
            && block.iter().any(|statement| match statement {
                Statement::Emit(range) => range.clone().any(|emitted| emitted == handle),
                _ => false,
            })
    };

    let adds_one = matches!(*expression(value),
        Expression::Binary { op: BinaryOperator::Add, left, right }
        if loads_counter(continuing, left)
            && matches!(expression(right), Expression::Literal(Literal::U32(1) | Literal::I32(1))));

    let is_operand =
        |statement: &&Statement| matches!(statement, Statement::Emit(_) | Statement::Call { .. });
    let (operands, rest) = body.split_at(body.iter().take_while(is_operand).count());
    let stops_at_limit = matches!(rest.first(), Some(Statement::If { condition, reject, .. })
        if matches!(reject[..], [Statement::Break])
            && matches!(*expression(*condition),
                Expression::Binary { op: BinaryOperator::Less, left, .. }
                if loads_counter(operands, left)));

    let may_write = statements(body).into_iter().any(|(statement, _)| match statement {
        Statement::Store { pointer, .. } => is_counter(*pointer),
        Statement::Call { arguments, .. } => arguments.iter().copied().any(is_counter),
        _ => false,
    });
    matches!(expression(counter), Expression::LocalVariable(_))
        && adds_one
        && stops_at_limit
        && !may_write
}

/// Those of a block, and of all the blocks in it.
pub(super) fn statements(block: &Block) -> Vec<(&Statement, &Span)> {
    let mut all: Vec<_> = block.span_iter().collect();
    for statement in block {
        let inner = match statement {
            Statement::Block(block) => vec![block],
            Statement::If { accept, reject, .. } => vec![accept, reject],
            Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
            Statement::Loop { body, continuing, .. } => vec![body, continuing],
            _ => continue,
        };
        all.extend(inner.into_iter().flat_map(statements));
    }
    all
}

#[cfg(test)]
mod tests {
    use crate::compose::{Composed, Source};

    const HELPERS: &str = "
        var<private> n: u32;
        var<private> shared_counter: u32;
        fn limit() -> u32 { n++; return n; }
        fn reset(i: ptr<function, u32>) { *i = 0u; }
        fn endless() { loop { if n == 0u { break; } } }";

    /// Whether teem's `body`, which may call a user's `hook`, can go without the guard.
    fn is_proved(body: &str, hook: &str) -> bool {
        let ours = format!("{HELPERS} @compute @workgroup_size(1) fn main() {{ {body} }}");
        let users = Source::new("hook", format!("fn hook() {{ {hook} }}"));
        let composed = Composed::new("test".into(), vec![Source::generated(ours), users]);
        let module = naga::front::wgsl::parse_str(&composed.text).unwrap();
        super::all_loops_end(&module, &module.entry_points[0].function, &|span| {
            composed.is_built_in(span)
        })
    }

    #[test]
    fn counted_loops_need_no_guard() {
        for body in [
            "hook();",
            "for (var i = 0u; i < limit(); i++) { hook(); if n == 3u { continue; } }",
            "for (var i = -3; i < 3; i++) { for (var j = 0u; j < n; j += 1u) { n = j; } }",
        ] {
            assert!(is_proved(body, "n = 0u;"), "{body}");
        }
    }

    #[test]
    fn loops_that_could_go_on_for_ever_keep_it() {
        for body in [
            "for (var i = 0u; i <= n; i++) {}",
            "for (var i = 0u; i < n; i += 2u) {}",
            "for (var i = 0u; i < n; i *= 1u) {}",
            "for (var x = 0.0; x < f32(n); x += 1.0) {}",
            "var j = 0u; for (var i = 0u; j < n; i++) {}",
            "var j = 0u; for (var i = 0u; i < n; i = j + 1u) {}",
            "for (var i = 0u; i < n; i++) { if n > 1u { i = 0u; } }",
            "for (var i = 0u; i < n; i++) { let p = &i; *p = 0u; }",
            "for (var i = 0u; i < n; i++) { reset(&i); }",
            "for (; shared_counter < n; shared_counter++) { hook(); }",
            "var i = 0u; let first = i; for (; first < n; i++) {}",
            "var i = 0u; let first = i; for (; i < n; i = first + 1u) {}",
            "var i = 0u; loop { if i < n {} else { continue; } continuing { i++; } }",
            "for (var i = 0u; i < n; i++) { switch n { default { endless(); } } }",
        ] {
            assert!(!is_proved(body, ""), "{body}");
        }
    }

    #[test]
    fn a_loop_of_the_user_keeps_it_if_it_is_reached() {
        let counted = "for (var i = 0u; i < n; i++) {}";
        assert!(!is_proved("hook();", counted));
        assert!(is_proved(counted, counted));
    }
}

//! naga's findings of a wrong type, in words that name both types.

use naga::common::wgsl::TypeContext;
use naga::proc::{ResolveContext, TypeResolution};
use naga::valid::{
    CallError, ComposeError, EntryPointError, ExpressionError, FunctionError, ValidationError,
};
use naga::{Expression, Function, Handle, Module, Span, Statement, TypeInner};

use super::loops::statements;

/// The message, and the statement or expression to blame, if `error` is about types.
pub(crate) fn describe_type_error(
    module: &Module,
    error: &ValidationError,
) -> Option<(String, Span)> {
    let (function, error) = match error {
        ValidationError::Function { handle, source, .. } => (&module.functions[*handle], source),
        ValidationError::EntryPoint { name, source: EntryPointError::Function(source), .. } => {
            (&module.entry_points.iter().find(|entry| entry.name == *name)?.function, source)
        }
        _ => return None,
    };
    let context = module.to_ctx();
    let named = |ty| format!("`{}`", context.type_to_string(ty));
    let resolved = |ty: &TypeResolution| format!("`{}`", context.type_resolution_to_string(ty));
    let name_of = |expression| type_of(module, function, expression).as_ref().map(resolved);
    let statement = |is_it: &dyn Fn(&Statement) -> bool| {
        statements(&function.body)
            .into_iter()
            .find(|(statement, _)| is_it(statement))
            .map(|(_, span)| *span)
    };

    Some(match *error {
        FunctionError::InvalidStoreTypes { pointer, value } => {
            let target = type_of(module, function, pointer)?
                .inner_with(&module.types)
                .pointer_base_type()?;
            let span = statement(
                &|it| matches!(it, Statement::Store { value: stored, .. } if *stored == value),
            )?;
            (
                format!(
                    "a value of type {} is assigned to one of type {}",
                    name_of(value)?,
                    resolved(&target)
                ),
                span,
            )
        }
        FunctionError::InvalidCall {
            function: callee,
            error: CallError::ArgumentType { index, required, seen_expression },
        } => {
            let span = statement(&|it| {
                matches!(it, Statement::Call { function, arguments, .. }
                    if *function == callee && arguments.get(index) == Some(&seen_expression))
            })?;
            let (name, given) =
                (module.functions[callee].name.as_deref()?, name_of(seen_expression)?);
            (
                format!(
                    "argument {} of `{name}` must be {}, not {given}",
                    index + 1,
                    named(required)
                ),
                span,
            )
        }
        FunctionError::InvalidReturnType { expression, expected_ty } => {
            let span =
                statement(&|it| matches!(it, Statement::Return { value } if *value == expression))?;
            let (wanted, given) = (expected_ty.map(named), expression.and_then(name_of));
            let [wanted, given] = [wanted, given].map(|ty| ty.unwrap_or("nothing".into()));
            (format!("`{}` must return {wanted}, not {given}", function.name.as_deref()?), span)
        }
        FunctionError::InvalidIfType(condition) => (
            format!("a condition must be `bool`, not {}", name_of(condition)?),
            function.expressions.get_span(condition),
        ),
        FunctionError::Expression { handle, ref source } => {
            let message = match (source, &function.expressions[handle]) {
                (
                    ExpressionError::InvalidBinaryOperandTypes { op, .. },
                    &Expression::Binary { left, right, .. },
                ) => {
                    format!(
                        "the operation {op:?} cannot take {} and {}",
                        name_of(left)?,
                        name_of(right)?
                    )
                }
                (
                    &ExpressionError::Compose(ComposeError::ComponentType { index }),
                    Expression::Compose { ty, components },
                ) => {
                    let wanted = match &module.types[*ty].inner {
                        TypeInner::Struct { members, .. } => named(members.get(index as usize)?.ty),
                        TypeInner::Array { base, .. } => named(*base),
                        other => {
                            resolved(&TypeResolution::Value(TypeInner::Scalar(other.scalar()?)))
                        }
                    };
                    let given = name_of(*components.get(index as usize)?)?;
                    format!(
                        "argument {} of {} must be {wanted}, not {given}",
                        index + 1,
                        named(*ty)
                    )
                }
                _ => return None,
            };
            (message, function.expressions.get_span(handle))
        }
        _ => return None,
    })
}

fn type_of(
    module: &Module,
    function: &Function,
    expression: Handle<Expression>,
) -> Option<TypeResolution> {
    let context =
        ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
    let mut types = naga::front::Typifier::new();
    types.grow(expression, &function.expressions, &context).ok()?;
    Some(types[expression].clone())
}

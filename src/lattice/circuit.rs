//! Compiling a rule to Boolean logic on whole words.

use std::collections::HashMap;

use super::Rule;

/// The inputs: whether a cell is alive, and the bits of the total of it and its neighbours.
const INPUTS: [&str; 5] = ["alive", "ones", "twos", "fours", "eights"];

/// A truth table over the inputs, with a bit for each of their 32 combinations.
type Table = u32;

#[derive(Clone)]
struct Formula {
    wgsl: String,
    gates: u32,
}

/// A WGSL expression of the inputs: whether the cell is born or survives.
pub(super) fn circuit(rule: &Rule) -> String {
    let (mut wanted, mut possible) = (0, 0);
    for (alive, counts) in [(0, rule.birth), (1, rule.survival)] {
        for neighbors in 0..=rule.neighborhood.size() {
            let combination = alive | (neighbors + alive) << 1;
            possible |= 1 << combination;
            wanted |= u32::from(counts >> neighbors & 1) << combination;
        }
    }
    simplest(wanted, possible, &mut HashMap::new()).wgsl
}

/// The fewest gates that splitting on one input at a time can find. Only the combinations in
/// `cares` must be right.
fn simplest(table: Table, cares: Table, known: &mut HashMap<(Table, Table), Formula>) -> Formula {
    let table = table & cares;
    if table == 0 || table == cares {
        return Formula {
            wgsl: format!("vec4({}0u)", if table == 0 { "" } else { "~" }),
            gates: 0,
        };
    }
    if let Some(formula) = known.get(&(table, cares)) {
        return formula.clone();
    }

    let mut options = Vec::new();
    for (index, name) in INPUTS.into_iter().enumerate() {
        let input: Table = (0..32)
            .filter(|combination| combination >> index & 1 == 1)
            .map(|combination| 1 << combination)
            .sum();
        // The last input takes a gate of its own to make.
        let gates = u32::from(name == "eights");
        for (literal, wgsl, gates) in
            [(input, name.to_owned(), gates), (!input, format!("~{name}"), gates + 1)]
        {
            let (when, otherwise) = (cares & literal, cares & !literal);
            if when == 0 || otherwise == 0 {
                continue;
            }
            let joined = |operator: &str, rest: Formula| Formula {
                wgsl: format!("({wgsl} {operator} {})", rest.wgsl),
                gates: gates + rest.gates + 1,
            };
            options.push(match (table & otherwise == 0, table & when == when) {
                (true, true) => Formula { wgsl: wgsl.clone(), gates },
                (true, false) => joined("&", simplest(table, when, known)),
                (false, true) => joined("|", simplest(table, otherwise, known)),
                (false, false) if literal == input => {
                    let (yes, no) = (
                        joined("&", simplest(table, when, known)),
                        simplest(table, otherwise, known),
                    );
                    Formula {
                        wgsl: format!("({} | (~{name} & {}))", yes.wgsl, no.wgsl),
                        gates: yes.gates + no.gates + 2,
                    }
                }
                (false, false) => continue,
            });
        }
    }
    let best = options
        .into_iter()
        .min_by_key(|formula| formula.gates)
        .expect("two combinations differ in some input");
    known.entry((table, cares)).or_insert(best).clone()
}

/// The WGSL of a rule: its `Planes`, and how they change.
pub(super) fn rule_wgsl(rule: &Rule) -> String {
    let each_plane = |part: &dyn Fn(u32) -> String, between: &str| {
        (0..rule.planes()).map(part).collect::<Vec<_>>().join(between)
    };
    let is_state = |state: u16| {
        each_plane(
            &|plane| format!("{}cells[{plane}]", if state >> plane & 1 == 1 { "" } else { "~" }),
            " & ",
        )
    };
    let next = match rule.states {
        2 => "return Planes(lives);".to_owned(),
        // A state goes up by one unless it is dead and stays so, or is alive and stays so.
        states => {
            let count_up = |plane| {
                format!(
                    "\n    let next{plane} = (cells[{plane}] ^ carry) & ~ends;\n    carry &= cells[{plane}];"
                )
            };
            let (dead, last, count_up) =
                (is_state(0), is_state(states - 1), each_plane(&count_up, ""));
            let planes = each_plane(&|plane| format!("next{plane}"), ", ");
            format!(
                "let ends = {last};\n    var carry = ~((({dead}) & ~lives) | (alive & lives));{count_up}\n    return Planes({planes});"
            )
        }
    };
    format!(
        "alias Planes = array<vec4u, {}>;\n\
         fn alive_in(cells: Planes) -> vec4u {{ return {}; }}\n\
         fn load_planes(row: i32, first_word: i32) -> Planes {{ return Planes({}); }}\n\
         fn store_planes(row: i32, first_word: i32, cells: Planes) {{ {} }}\n\
         fn masked(cells: Planes, mask: vec4u) -> Planes {{ return Planes({}); }}\n\
         fn next_state(cells: Planes, ones: vec4u, twos: vec4u, fours: vec4u, eights: vec4u) -> Planes {{\n    \
         let alive = alive_in(cells);\n    let lives = {};\n    {next}\n}}",
        rule.planes(),
        is_state(1),
        each_plane(&|plane| format!("load_window(row, first_word, {plane}u)"), ", "),
        each_plane(
            &|plane| format!("store_window(row, first_word, {plane}u, cells[{plane}]);"),
            " "
        ),
        each_plane(&|plane| format!("cells[{plane}] & mask"), ", "),
        circuit(rule),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn life_takes_few_gates() {
        let circuit = circuit(&Rule::LIFE);
        assert!(
            circuit.matches(['&', '|']).count() <= 6 && !circuit.contains("eights"),
            "{circuit}"
        );
    }
}

//! Golly's macrocell format: a quadtree in which equal squares are written once.

use glam::I64Vec2;

use super::{Canvas, Extent, Notes, lines};

/// The deepest tree whose coordinates can be added up.
const DEEPEST: u32 = 60;

pub(super) struct Tree {
    /// Node 0 is an empty square of any size.
    nodes: Vec<Node>,
    rule: Option<(String, usize)>,
}

struct Node {
    /// Its side is 2 to this power.
    level: u32,
    content: Content,
    /// Of its own cells, so that a tree can be sized without being unfolded.
    extent: Extent,
}

enum Content {
    /// Eight rows of eight bits.
    Leaf([u8; 8]),
    /// The states of a square of four cells.
    States([u8; 4]),
    Quarters([usize; 4]),
}

/// The top left of a quarter, in order from north-west to south-east.
fn quarter(index: usize, level: u32) -> I64Vec2 {
    I64Vec2::new(index as i64 % 2, index as i64 / 2) << (level - 1)
}

impl Tree {
    pub fn read(text: &str) -> Result<Self, String> {
        let mut tree = Self {
            nodes: vec![Node { level: 0, content: Content::States([0; 4]), extent: Extent::EMPTY }],
            rule: None,
        };
        for (number, line) in lines(text).map(|(number, line)| (number, line.trim())) {
            if let Some(rule) = line.strip_prefix("#R") {
                tree.rule = Some((rule.trim().to_owned(), number));
            } else if !line.is_empty() && !line.starts_with(['#', '[']) {
                let parsed = if line.starts_with(['.', '*', '$']) {
                    parse_leaf(line)
                } else {
                    tree.parse_branch(line)
                };
                let (level, content) = parsed.map_err(|why| format!("line {number}: {why}"))?;
                let extent = tree.extent_of(level, &content);
                tree.nodes.push(Node { level, content, extent });
            }
        }
        Ok(tree)
    }

    fn parse_branch(&self, line: &str) -> Result<(u32, Content), String> {
        let numbers: Option<Vec<u32>> =
            line.split_whitespace().map(|word| word.parse().ok()).collect();
        let Some(&[level @ 1..=DEEPEST, a, b, c, d]) = numbers.as_deref() else {
            return Err(format!(
                "a node is five whole numbers, of which the first is from 1 to {DEEPEST}"
            ));
        };
        let parts = [a, b, c, d];
        let is_quarter = |&part: &u32| {
            part == 0 || self.nodes.get(part as usize).is_some_and(|node| node.level + 1 == level)
        };
        match level {
            1 if parts.iter().all(|&state| state < 256) => {
                Ok((level, Content::States(parts.map(|state| state as u8))))
            }
            2.. if parts.iter().all(is_quarter) => {
                Ok((level, Content::Quarters(parts.map(|part| part as usize))))
            }
            _ => Err("a node's parts must be states, or earlier nodes of half its size".to_owned()),
        }
    }

    fn extent_of(&self, level: u32, content: &Content) -> Extent {
        let mut extent = Extent::EMPTY;
        match content {
            Content::Quarters(parts) => (0..4).for_each(|index| {
                self.nodes[parts[index]].outline(quarter(index, level), &mut extent)
            }),
            _ => self.paint_shape(level, content, I64Vec2::ZERO, &mut extent),
        }
        extent
    }

    fn root(&self) -> &Node {
        &self.nodes[self.nodes.len() - 1]
    }

    /// Finds the extent of the whole tree.
    pub fn survey(&self, extent: &mut Extent) -> Notes {
        self.root().outline(I64Vec2::ZERO, extent);
        // Golly puts the top left of the root's south-east quarter at (0, 1).
        let origin = I64Vec2::Y - quarter(3, self.root().level.max(1));
        Notes { rule: self.rule.clone(), frame: None, origin: Some(origin) }
    }

    pub fn paint(&self, canvas: &mut impl Canvas) {
        self.paint_shape(self.root().level.max(1), &self.root().content, I64Vec2::ZERO, canvas);
    }

    fn paint_shape(
        &self,
        level: u32,
        content: &Content,
        corner: I64Vec2,
        canvas: &mut impl Canvas,
    ) {
        match content {
            Content::Leaf(rows) => {
                let cells = (0..8)
                    .flat_map(|y| (0..8).map(move |x| (x, y)))
                    .filter(|&(x, y)| rows[y as usize] >> x & 1 == 1);
                cells.for_each(|(x, y)| canvas.paint(corner + I64Vec2::new(x, y), 1, 1));
            }
            Content::States(states) => (0..4)
                .filter(|&index| states[index] > 0)
                .for_each(|index| canvas.paint(corner + quarter(index, 1), 1, states[index])),
            Content::Quarters(parts) => {
                for (index, node) in parts
                    .iter()
                    .map(|&part| &self.nodes[part])
                    .enumerate()
                    .filter(|(_, node)| node.extent.highest_state > 0)
                {
                    self.paint_shape(
                        node.level,
                        &node.content,
                        corner + quarter(index, level),
                        canvas,
                    );
                }
            }
        }
    }
}

impl Node {
    /// Paints only the corners of its extent.
    fn outline(&self, corner: I64Vec2, extent: &mut Extent) {
        if self.extent.highest_state > 0 {
            [self.extent.low, self.extent.high - 1]
                .into_iter()
                .for_each(|cell| extent.paint(corner + cell, 1, self.extent.highest_state));
        }
    }
}

fn parse_leaf(line: &str) -> Result<(u32, Content), String> {
    let mut rows = [0; 8];
    for (y, row) in line.split('$').enumerate() {
        for (x, cell) in row.chars().enumerate() {
            if x >= 8 || y >= 8 || !matches!(cell, '.' | '*') {
                return Err(
                    "a leaf is up to 8 rows of up to 8 of . and *, each row ending in $".to_owned()
                );
            }
            rows[y] |= u8::from(cell == '*') << x;
        }
    }
    Ok((3, Content::Leaf(rows)))
}

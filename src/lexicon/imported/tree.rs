//! A forest of concepts or sememes, and the distances in it.

use borsh::{BorshDeserialize, BorshSerialize};

/// No published taxonomy is a quarter as deep.
const MAX_DEPTH: u8 = 100;

/// Nodes that each have at most one parent.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Tree {
    names: Vec<String>,
    /// A root is its own parent, and has depth 1.
    parents: Vec<u32>,
    depths: Vec<u8>,
    descendants: Vec<u32>,
}

/// Where the paths up from two nodes meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Meeting {
    /// Their lowest common ancestor.
    pub ancestor: u32,
    /// Its depth, which is 1 for a root.
    pub depth: u8,
    /// The edges between the two.
    pub distance: u8,
}

impl Tree {
    /// Adds a root, and returns its number.
    pub(super) fn add(&mut self, name: impl Into<String>) -> u32 {
        self.names.push(name.into());
        self.parents.push(self.parents.len() as u32);
        self.parents.len() as u32 - 1
    }

    fn ancestors(&self, node: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(node), |&node| Some(self.parents[node as usize]).filter(|&parent| parent != node))
    }

    /// Puts a root under a parent, unless it has one already, or that would make a ring.
    pub(super) fn attach(&mut self, node: u32, parent: u32) {
        let is_free = self.parents[node as usize] == node;
        if is_free && self.ancestors(parent).take(MAX_DEPTH.into()).all(|above| above != node) {
            self.parents[node as usize] = parent;
        }
    }

    /// Works out the depths and the counts, once all nodes are attached. Fails with a node that lies too deep.
    pub(super) fn finish(&mut self) -> Result<(), String> {
        let (mut depths, mut descendants) = (Vec::new(), vec![0; self.names.len()]);
        for node in 0..self.names.len() as u32 {
            let above = self.ancestors(node).skip(1).take(MAX_DEPTH.into());
            depths.push(1 + above.map(|above| descendants[above as usize] += 1).count() as u8);
            if depths[node as usize] > MAX_DEPTH {
                return Err(format!("{} lies over {MAX_DEPTH} levels deep; check its parents", self.name(node)));
            }
        }
        (self.depths, self.descendants) = (depths, descendants);
        Ok(())
    }

    pub(super) fn nodes(&self) -> usize {
        self.names.len()
    }

    /// A node's name.
    pub fn name(&self, node: u32) -> &str {
        &self.names[node as usize]
    }

    /// Where two nodes meet, if they are in one tree.
    #[inline]
    pub fn meet(&self, mut a: u32, mut b: u32) -> Option<Meeting> {
        let mut distance = 0;
        while a != b {
            let deeper = if self.depths[a as usize] >= self.depths[b as usize] { &mut a } else { &mut b };
            *deeper = Some(self.parents[*deeper as usize]).filter(|parent| parent != deeper)?;
            distance += 1;
        }
        Some(Meeting { ancestor: a, depth: self.depths[a as usize], distance })
    }

    /// A node's information content, from the tree alone: 1 for a leaf, and 0 for the root of all.
    pub fn information(&self, node: u32) -> f32 {
        1.0 - (self.descendants[node as usize] as f32).ln_1p() / (self.names.len().max(2) as f32).ln()
    }
}

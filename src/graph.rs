//! Reachability and cycles in directed graphs of any depth.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// Nodes are numbered from 0.
pub struct Graph(DiGraph<(), ()>);

impl Graph {
    pub fn new(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut graph = DiGraph::with_capacity(nodes, 0);
        (0..nodes).for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(edges.into_iter().map(|(from, to)| (from as u32, to as u32)));
        Self(graph)
    }

    /// Whether each node can be reached from one of `roots`.
    pub fn reachable(&self, roots: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut reached = vec![false; self.0.node_count()];
        let mut waiting: Vec<_> = roots.into_iter().collect();
        while let Some(node) = waiting.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                waiting.extend(self.0.neighbors(NodeIndex::new(node)).map(NodeIndex::index));
            }
        }
        reached
    }

    /// Each node's strongly connected component. An edge is on a cycle exactly when its ends share
    /// a number, and otherwise leads to a lower one.
    pub fn components(&self) -> Vec<usize> {
        let mut components = vec![0; self.0.node_count()];
        for (number, nodes) in kosaraju_scc(&self.0).into_iter().enumerate() {
            nodes.into_iter().for_each(|node| components[node.index()] = number);
        }
        components
    }
}

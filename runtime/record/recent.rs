//! A map that forgets, for caches whose memory must stay flat.

use std::collections::HashMap;
use std::hash::Hash;

/// A map of the entries used most recently, whose weights add up to about twice `BUDGET` at most.
#[derive(Debug)]
pub struct Recent<K, V, const BUDGET: usize> {
    young: HashMap<K, (V, usize)>,
    old: HashMap<K, (V, usize)>,
    young_weight: usize,
}

impl<K, V, const BUDGET: usize> Default for Recent<K, V, BUDGET> {
    fn default() -> Self {
        Self { young: HashMap::new(), old: HashMap::new(), young_weight: 0 }
    }
}

impl<K: Eq + Hash, V: Clone, const BUDGET: usize> Recent<K, V, BUDGET> {
    /// The value of `key`, which counts as using it.
    pub fn get(&mut self, key: K) -> Option<V> {
        if let Some((value, _)) = self.young.get(&key) {
            return Some(value.clone());
        }
        let (value, weight) = self.old.remove(&key)?;
        self.insert(key, value.clone(), weight);
        Some(value)
    }

    /// Remembers a value, unless it alone is over the budget.
    pub fn insert(&mut self, key: K, value: V, weight: usize) {
        if weight > BUDGET {
            return;
        }
        if self.young_weight + weight > BUDGET {
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
            self.young_weight = 0;
        }
        self.young_weight += weight;
        self.young.insert(key, (value, weight));
    }
}

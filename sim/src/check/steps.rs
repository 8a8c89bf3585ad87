//! A map from every `u32` to a value, stored as the runs over which the value is constant.
//!
//! Threads that run in step have equal clock entries, so a clock over thousands of them is a few
//! runs. Clones share their storage.

use smallvec::SmallVec;
use std::{ops::Range, rc::Rc};

/// Each key at which the value changes, with the new value. Before the first it is the default.
#[derive(Clone, Debug, Default)]
pub(crate) struct Steps<V>(Option<Rc<[(u32, V)]>>);

impl<V: PartialEq> PartialEq for Steps<V> {
    fn eq(&self, other: &Self) -> bool {
        self.is_same(other) || self.0 == other.0
    }
}

impl<V> Steps<V> {
    /// Whether one is a clone of the other.
    pub fn is_same(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn changes(&self) -> &[(u32, V)] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn runs(&self) -> impl Iterator<Item = (Range<u32>, &V)> {
        self.changes().windows(2).map(|pair| (pair[0].0..pair[1].0, &pair[0].1))
    }
}

impl<V: Clone + Default + PartialEq> Steps<V> {
    /// From runs that are in order and do not overlap.
    pub fn from_runs(runs: impl IntoIterator<Item = (Range<u32>, V)>) -> Self {
        let mut changes = Changes::default();
        for (keys, value) in runs {
            changes.set_from(keys.start, value);
            changes.set_from(keys.end, V::default());
        }
        changes.finish()
    }

    /// The value at `key`, and the next key at which it changes.
    #[inline]
    pub fn run_at(&self, key: u32) -> (V, u32) {
        let changes = self.changes();
        let next = changes.partition_point(|&(start, _)| start <= key);
        let value = next.checked_sub(1).map(|last| changes[last].1.clone()).unwrap_or_default();
        (value, changes.get(next).map_or(u32::MAX, |&(start, _)| start))
    }

    /// Applies `pick` at each key. It must give `x` for `(x, x)`.
    pub fn combine(&self, other: &Self, pick: impl Fn(&V, &V) -> V) -> Self {
        if self.is_same(other) {
            return self.clone();
        }
        let (default, mut changes) = (V::default(), Changes::default());
        let (mut rests, mut values) = ([self.changes(), other.changes()], [&default; 2]);
        while let Some(key) = rests.iter().filter_map(|rest| Some(rest.first()?.0)).min() {
            for (rest, value) in rests.iter_mut().zip(&mut values) {
                if let [(start, new), later @ ..] = rest
                    && *start == key
                {
                    (*rest, *value) = (later, new);
                }
            }
            changes.set_from(key, pick(values[0], values[1]));
        }
        let unchanged = [other, self].into_iter().find(|old| *old.changes() == *changes.0);
        unchanged.cloned().unwrap_or_else(|| changes.finish())
    }
}

#[derive(Default)]
struct Changes<V>(SmallVec<[(u32, V); 32]>);

impl<V: Clone + Default + PartialEq> Changes<V> {
    fn set_from(&mut self, key: u32, value: V) {
        if self.0.last().is_some_and(|&(start, _)| start == key) {
            self.0.pop();
        }
        if self.0.last().map_or(value != V::default(), |(_, last)| value != *last) {
            self.0.push((key, value));
        }
    }

    fn finish(self) -> Steps<V> {
        Steps((!self.0.is_empty()).then(|| self.0.as_slice().into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::array;

    #[test]
    fn combining_agrees_with_plain_arrays_and_stays_compact() {
        let mut random = fastrand::Rng::with_seed(1);
        let steps = |values: [u32; 24]| {
            Steps::from_runs((0..).zip(values).map(|(key, value)| (key..key + 1, value)))
        };
        for _ in 0..500 {
            let [a, b]: [[u32; 24]; 2] = array::from_fn(|_| array::from_fn(|_| random.u32(0..3)));
            for pick in [u32::max, u32::min] {
                let expected: [u32; 24] = array::from_fn(|key| pick(a[key], b[key]));
                let combined = steps(a).combine(&steps(b), |&a, &b| pick(a, b));
                assert_eq!(array::from_fn(|key| combined.run_at(key as u32).0), expected);
                assert_eq!(combined.run_at(24), (0, u32::MAX));
                assert!(combined.changes().windows(2).all(|pair| pair[0].1 != pair[1].1));
            }
        }
    }
}

//! Lists that are filled again in each round.

/// A work list that has grown past this is given back, so one burst is not paid for forever.
const KEPT_CAPACITY: usize = 1 << 14;

/// Empties a scratch list.
pub(crate) fn recycle<T>(list: &mut Vec<T>) {
    if list.capacity() > KEPT_CAPACITY {
        *list = Vec::new();
    }
    list.clear();
}

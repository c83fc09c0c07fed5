macro_rules! slot {
    ($table:expr, $id:expr) => {
        // SAFETY: an `Id` is only made for an index in range.
        unsafe { *$table.get_unchecked($id.0) }
    };
}

macro_rules! here {
    () => {
        line!()
    };
}

pub struct Id(usize);

pub fn weight(weights: &[u32; 4], id: &Id) -> u32 {
    let weight = slot!(weights, *id);
    weight.max(here!())
}

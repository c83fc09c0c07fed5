//@ edition: 2021
// Trap: names are equal under NFC. The call spells its accent as a combining character.
macro_rules! which { (café) => { "the same" }; ($other:ident) => { "another" }; }
fn main() { println!("{}", which!(café)); }

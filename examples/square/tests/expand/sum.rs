fn main() {
    let _ = square::square!(1 + 2);
}

fn main() {
    let x: i32 = "a";
    let h = HashMap::new();
}

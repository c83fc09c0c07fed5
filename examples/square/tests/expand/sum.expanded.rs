fn main() {
    let _ = {
        let x = 1 + 2;
        x * x
    };
}

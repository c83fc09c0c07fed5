use named_derive::Named;

#[derive(Debug, Named)]
struct Task;

fn main() {
    println!("{Task:?} is a {}", Task::NAME);
}

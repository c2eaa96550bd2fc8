// Counts the invocations whose loops old Mesa has cut short. The second word stays zero.

var<storage, read_write> loop_watch: array<atomic<u32>, 2>;

// Once the driver's allowance is spent, every loop ends after one turn.
fn watch_loops() {
    let two = atomicLoad(&loop_watch[1]) + 2u;
    var turns = 0u;
    while turns < two {
        turns++;
    }
    if turns != 2u {
        atomicAdd(&loop_watch[0], 1u);
    }
}

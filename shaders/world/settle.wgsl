// Moves what a kernel wrote in a ledger into the records, and clears the ledger.
// One invocation is one entity.

const SUM = 0u;
const CLAIM = 1u;
// In a ledger of flags, this one asks for the entity to be enabled.
const ENABLE = 1u;

var<uniform> count: u32;
var<uniform> settlement: Settlement;
var<storage, read_write> scratch: array<u32>;

fn word_of(index: u32, word: u32) -> u32 {
    return shelf_records[index][word / 4u][word % 4u];
}

fn set_word(index: u32, word: u32, value: u32) {
    shelf_records[index][word / 4u][word % 4u] = value;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn settle(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index >= count || scratch[settlement.ledger + index] == 0u {
        return;
    }
    let entry = scratch[settlement.ledger + index];
    scratch[settlement.ledger + index] = 0u;

    let word = settlement.word;
    if settlement.entry == SUM {
        set_word(index, word, word_of(index, word) + entry);
    } else if settlement.entry == CLAIM {
        if word_of(index, word + 1u) == 0u {
            let winner = settlement.claimants + 2u * ~entry;
            set_word(index, word, scratch[winner]);
            set_word(index, word + 1u, scratch[winner + 1u]);
        }
    } else {
        let record = shelf_records[index];
        let tag = shelf_tag(record);
        let kept = tag.x & ~select(0u, ENTITY_DISABLED, (entry & ENABLE) != 0u);
        shelf_store(index, record, shelf_tagged(record, vec2(kept | (entry & ~ENABLE), tag.y)));
    }
}

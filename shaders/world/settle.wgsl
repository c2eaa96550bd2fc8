// Moves what a kernel wrote in an accumulator into the records, and clears the accumulator.
// One invocation is one entity. The host fills in the words in capitals.

// In an accumulator of flags, this one asks for the entity to be enabled.
const ENABLE = 1u;

var<uniform> count: u32;
var<uniform> settlement: Settlement;

fn take_entry(word: u32) -> u32 {
    return take_word(settlement.accumulator + word);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn settle_amounts(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index < count {
        let first = settlement.accumulator + index * ENTRY_WORDS;
        EACH_NUMBER
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn settle_flags(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index >= count {
        return;
    }
    let flags = take_entry(index);
    if flags != 0u {
        let kept = storage_records[index]FIRST_WORD & ~select(0u, ENTITY_DISABLED, (flags & ENABLE) != 0u);
        storage_records[index]FIRST_WORD = kept | (flags & ~ENABLE);
    }
    if (flags & ENTITY_DYING) != 0u {
        atomicStore(&scratch[settlement.header + HEADER_DEATHS], 1u);
    }
}

fn close_claim_list() {
    let length = scratch_list_length(CLAIM_LIST_LENGTH);
    scratch_clear_vector(CLAIM_LIST_LENGTH);
    storage_counters.most_claims = max(storage_counters.most_claims, length);
    storage_counters.lost_claims = saturating_sum(storage_counters.lost_claims, select(0u, length, length > settlement.claims.capacity));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn settle_claims(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index == 0u {
        close_claim_list();
    }
    if index >= count {
        return;
    }
    let ticket = take_entry(2u * index);
    take_entry(2u * index + 1u);
    if ticket != 0u && storage_records[index]SECOND_WORD == 0u {
        let lottery = claim_lottery(settlement.random_key, storage_handle_of(storage_records[index]), FIELD_WORD);
        let winner = settlement.claims.claimants + 2u * claim_ticket_holder(lottery, ticket);
        storage_records[index]FIRST_WORD = atomicLoad(&scratch[winner]);
        storage_records[index]SECOND_WORD = atomicLoad(&scratch[winner + 1u]);
    }
}

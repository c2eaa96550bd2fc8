// Claims on one field of the pool `THIS`. Its accumulator has two words for each entity: the best ticket,
// and the highest priority. If the kernel gives priorities, the tickets wait in a list until the
// highest is known.

fn FUNCTION(handle: Handle) { FUNCTION_at_level(handle, claim_level(0.0)); }
fn FUNCTION_with_priority(handle: Handle, priority: f32) { FUNCTION_at_level(handle, claim_level(priority)); }

fn FUNCTION_at_level(handle: Handle, level: u32) {
    let index = THIS_find(handle);
    if index == NOBODY {
        return;
    }
    let claims = kernel_context.claims;
    atomicStore(&scratch[claims.claimants + 2u * my_index], my_handle().id);
    atomicStore(&scratch[claims.claimants + 2u * my_index + 1u], my_handle().key);

    let entry = channel_word(SLOT) + 2u * index;
    let ticket = claim_ticket(claim_lottery(kernel_context.random_key, handle, FIELD_WORD), my_index);
    let has_priorities = channel_word(SLOT + 1u) != 0u;
    if !has_priorities {
        atomicMax(&scratch[entry], ticket);
    } else if atomicMax(&scratch[entry + 1u], level) <= level {
        let place = scratch_take_place(CLAIM_LIST_LENGTH);
        if place < claims.capacity {
            atomicStore(&scratch[claims.list + 3u * place], entry);
            atomicStore(&scratch[claims.list + 3u * place + 1u], level);
            atomicStore(&scratch[claims.list + 3u * place + 2u], ticket);
        }
    }
}

// Sends an amount to a field of the pool `THIS`. The host fills in the words in capitals.

fn FUNCTION(handle: Handle, amount: FIELD_TYPE) {
    let index = THIS_find(handle);
    if index != NOBODY {
        let first = channel_word(SLOT) + index * ENTRY_WORDS;
        EACH_NUMBER
    }
}

// What a counting sort learns of its keys. It counts in `census`, and then writes `last_census`.

// As in `Census`. Zero between sorts.
struct CensusCounters {
    most: atomic<u32>,
    crowded: atomic<u32>,
    flagged: atomic<u32>,
}

var<uniform> count: u32;
var<uniform> key_count: u32;
var<storage, read_write> census: CensusCounters;
var<storage, read_write> last_census: Census;

fn close_census() {
    // With no items and no keys, the last sort's results stand.
    if (count | key_count) != 0u {
        last_census.most = atomicExchange(&census.most, 0u);
        last_census.crowded = atomicExchange(&census.crowded, 0u);
    }
    let flagged = atomicExchange(&census.flagged, 0u);
    if flagged != 0u {
        last_census.flagged = flagged;
        last_census.flagged_sorts++;
    }
}

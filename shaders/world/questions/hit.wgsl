// What the host has asked, and where the answer goes.

var<uniform> question: Question;
var<uniform> answer_words: u32;
var<storage, read_write> answer: array<u32>;

fn answer_vector(first: u32, vector: vec3f) {
    answer[first] = bitcast<u32>(vector.x);
    answer[first + 1u] = bitcast<u32>(vector.y);
    answer[first + 2u] = bitcast<u32>(vector.z);
}

fn answer_hit(what: vec2u, distance: f32, point: vec3f, normal: vec3f) {
    answer[0] = 1u;
    answer[1] = what.x;
    answer[2] = what.y;
    answer[3] = bitcast<u32>(distance);
    answer_vector(4u, point);
    answer_vector(7u, normal);
}

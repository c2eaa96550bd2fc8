// Stacks new particles on a cubic lattice, in layers from the floor up.

fn update(me: ptr<function, Droplet>) {
    if my_handle().id >= params.first_id {
        let number = my_handle().id - params.first_id;
        let sides = params.sides;
        let site = vec3(number % sides.x, number / sides.x / sides.z, number / sides.x % sides.z);
        me.position = (vec3f(site) + 0.5) * params.spacing;
        me.midway = me.position;
    }
}

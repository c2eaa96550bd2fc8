//! Sums, minima and maxima of what kernels send to other entities.

use teem::entities::Handle;
use teem::glam::{IVec2, Vec3};
use teem::world::World;

use crate::common::{gpu, wgsl};

teem::gpu_struct! {
    #[derive(Default)]
    struct Account { sum: Vec3, least: Vec3, most: Vec3, whole: IVec2, count: u32, highest: i32, lowest: u32 }
    struct Payment { to: Handle, amount: Vec3 }
}

fn pay(accounts: &[Account], payments: &[(usize, Vec3)]) -> Vec<Account> {
    let mut world = World::new(gpu(), 0);
    let (banks, payers) =
        (world.pool(Default::default()).unwrap(), world.pool(Default::default()).unwrap());
    let handles = world.spawn_batch(banks, accounts).unwrap();
    let payment = |&(to, amount): &(usize, Vec3)| Payment { to: handles.get(to as u32), amount };
    world.spawn_batch(payers, &Vec::from_iter(payments.iter().map(payment))).unwrap();
    let pay = "fn update(me: ptr<function, Payment>) {
        banks_add_sum(me.to, me.amount);
        banks_min_least(me.to, me.amount);
        banks_max_most(me.to, me.amount);
        banks_add_whole(me.to, vec2(1, -2));
        banks_add_count(me.to, 1u);
        banks_max_highest(me.to, bitcast<i32>(me.amount.x));
        banks_min_lowest(me.to, bitcast<u32>(me.amount.x));
    }";
    let pay = world.kernel(payers, wgsl(pay)).pool("banks", banks).build().unwrap();
    world.run_blocking(1, |step| step.run(pay, &())).unwrap();
    world.read_blocking(banks).unwrap().iter().map(|bank| bank.value).collect()
}

#[test]
fn a_sum_of_floats_is_exact_at_every_scale_and_in_any_order() {
    let mut random = fastrand::Rng::with_seed(1);
    // An account's amounts are whole multiples of one power of two, so an i128 has their exact sum.
    let scale = |account: usize| 2f64.powi(account as i32 * 3 - 126);
    let mut whole = || {
        let [x, y, z] =
            [0; 3].map(|_| i128::from(random.i32(-(1 << 24)..1 << 24)) << random.u32(..70));
        [x, y, z]
    };
    let wholes: Vec<_> = (0..20_000).map(|index| (index % 48, whole())).collect();
    let float = |account, whole: [i128; 3]| {
        Vec3::from(whole.map(|it| (f64::from(it as f32) * scale(account)) as f32))
    };
    let mut payments: Vec<_> = wholes.iter().map(|&(to, whole)| (to, float(to, whole))).collect();
    let start = Account { highest: i32::MIN, lowest: u32::MAX, ..Default::default() };
    let found = pay(&[start; 48], &payments);

    for (account, found) in found.iter().enumerate() {
        let own = || wholes.iter().filter(|(to, _)| *to == account).map(|(_, whole)| whole);
        let amounts = || own().map(|&whole| float(account, whole));
        let count = own().count();
        let expected = Account {
            sum: float(account, [0, 1, 2].map(|k| own().map(|whole| whole[k]).sum())),
            least: amounts().fold(Vec3::ZERO, Vec3::min),
            most: amounts().fold(Vec3::ZERO, Vec3::max),
            whole: IVec2::new(1, -2) * count as i32,
            count: count as u32,
            highest: amounts().map(|it| it.x.to_bits() as i32).max().unwrap(),
            lowest: amounts().map(|it| it.x.to_bits()).min().unwrap(),
        };
        assert_eq!(*found, expected, "{account}");
    }
    random.shuffle(&mut payments);
    assert_eq!(pay(&[start; 48], &payments), found);
}

#[test]
fn sums_round_once_and_keep_infinities() {
    let (half_ulp, tiny) = (f32::EPSILON / 2.0, f32::from_bits(1));
    let cases: [(f32, &[f32], f32); 11] = [
        (1.0, &[1e30, -1e30], 1.0),
        (1.0, &[half_ulp], 1.0),
        (1.0, &[half_ulp, 1e-38], 1.0 + f32::EPSILON),
        (-1.0 - f32::EPSILON, &[-half_ulp], -1.0 - 2.0 * f32::EPSILON),
        (1.0, &[-1e-38], 1.0),
        (2.5, &[-2.5], 0.0),
        (0.0, &[tiny, tiny], 2.0 * tiny),
        (f32::MAX, &[f32::MAX, -f32::MAX], f32::MAX),
        (-f32::MAX, &[-f32::MAX], f32::NEG_INFINITY),
        (3.0, &[f32::INFINITY, -5.0], f32::INFINITY),
        (3.0, &[f32::INFINITY, f32::NEG_INFINITY], f32::NAN),
    ];
    let accounts =
        cases.map(|(start, ..)| Account { sum: Vec3::splat(start), ..Default::default() });
    let payments = cases.iter().enumerate().flat_map(|(to, (_, amounts, _))| {
        amounts.iter().map(move |&amount| (to, Vec3::new(amount, f32::NAN, 0.0)))
    });
    for ((start, amounts, sum), found) in
        cases.iter().zip(pay(&accounts, &Vec::from_iter(payments)))
    {
        assert!(
            found.sum.x == *sum || sum.is_nan() && found.sum.x.is_nan(),
            "{amounts:?}: {found:?}"
        );
        assert!(found.sum.y.is_nan() && found.sum.z == *start && found.most.y == 0.0, "{found:?}");
    }
}

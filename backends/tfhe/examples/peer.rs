//! Times one operation of TFHE-rs's own radix integers on one thread, and prints JSON.
//! Its one argument is a JSON object with the fields of `Job`.

use std::time::Instant;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;
use tfhe::integer::gen_keys_radix;
use tfhe::shortint::parameters::v1_6::V1_6_PARAM_MESSAGE_2_CARRY_2_KS_PBS_GAUSSIAN_2M128 as PARAMETERS;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Operation {
    Sum,
    Difference,
    Product,
    Comparison,
    LeftShift,
    RightShift,
}

#[derive(Deserialize)]
struct Job {
    operation: Operation,
    width: usize,
    steps: u64,
    a: u64,
    b: u64,
    repeats: usize,
    repeat_seconds: f64,
}

fn main() -> Result<()> {
    let job: Job = serde_json::from_str(&std::env::args().nth(1).context("usage: peer JOB")?)?;
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    let start = Instant::now();
    let (client, server) = gen_keys_radix(PARAMETERS, job.width / 2);
    let keygen = start.elapsed().as_secs_f64();
    let (a, b) = (client.encrypt(job.a), client.encrypt(job.b));

    let (mut samples, mut value) = (Vec::<f64>::new(), 0u64);
    while samples.is_empty() || (samples.len() < job.repeats && samples.iter().sum::<f64>() < job.repeat_seconds) {
        let start = Instant::now();
        let result = match job.operation {
            Operation::Sum => server.add_parallelized(&a, &b),
            Operation::Difference => server.sub_parallelized(&a, &b),
            Operation::Product => server.mul_parallelized(&a, &b),
            Operation::Comparison => server.lt_parallelized(&a, &b).into_radix(1, &server),
            Operation::LeftShift => server.scalar_left_shift_parallelized(&a, job.steps),
            Operation::RightShift => server.scalar_right_shift_parallelized(&a, job.steps),
        };
        samples.push(start.elapsed().as_secs_f64());
        value = client.decrypt(&result);
    }
    println!(
        "{}",
        json!({"value": value, "samples": samples, "keygen": keygen, "log2_p_fail": PARAMETERS.log2_p_fail})
    );
    Ok(())
}

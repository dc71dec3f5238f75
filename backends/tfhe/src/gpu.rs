//! Key switches and bootstraps on TFHE-rs's CUDA backend, one batch of each for a wave.

use std::time::Instant;

use anyhow::{Result, ensure};
use runner::client::{Ciphertext, PublicKeys};
use runner::tables::Tables;
use tfhe::core_crypto::gpu::glwe_ciphertext_list::CudaGlweCiphertextList;
use tfhe::core_crypto::gpu::lwe_bootstrap_key::CudaLweBootstrapKey;
use tfhe::core_crypto::gpu::lwe_ciphertext_list::CudaLweCiphertextList;
use tfhe::core_crypto::gpu::lwe_keyswitch_key::CudaLweKeyswitchKey;
use tfhe::core_crypto::gpu::vec::{CudaVec, GpuIndex};
use tfhe::core_crypto::gpu::{
    CudaStreams, cuda_keyswitch_lwe_ciphertext, cuda_programmable_bootstrap_lwe_ciphertext, get_number_of_gpus,
};
use tfhe::core_crypto::prelude::*;

use crate::engine::{Engine, Layout, Worker};

/// Large enough that the library's rate no longer grows.
const RAW_BATCH: usize = 8192;

/// What is uploaded once.
struct Device {
    streams: Vec<CudaStreams>,
    key_switching: CudaLweKeyswitchKey<u64>,
    bootstrapping: CudaLweBootstrapKey,
    test_vectors: CudaGlweCiphertextList<u64>,
}

/// One wave in a device's memory.
struct Batch {
    sums: CudaLweCiphertextList<u64>,
    switched: CudaLweCiphertextList<u64>,
    samples: CudaLweCiphertextList<u64>,
    in_order: CudaVec<u64>,
    test_vectors: CudaVec<u64>,
}

impl Batch {
    fn upload(tables: &Tables, test_vectors: &[u64], sums: &[u64], stream: &CudaStreams) -> Self {
        let (count, modulus) = (LweCiphertextCount(test_vectors.len()), tables.parameters.ciphertext_modulus);
        let in_order: Vec<u64> = (0..count.0 as u64).collect();
        let sums = LweCiphertextList::from_container(sums, tables.lwe_size(), modulus);
        let batch = Self {
            // SAFETY: both slices outlive the synchronisation below.
            in_order: unsafe { CudaVec::from_cpu_async(&in_order, stream, 0) },
            test_vectors: unsafe { CudaVec::from_cpu_async(test_vectors, stream, 0) },
            sums: CudaLweCiphertextList::from_lwe_ciphertext_list(&sums, stream),
            switched: CudaLweCiphertextList::new(tables.parameters.lwe_dimension, count, modulus, stream),
            samples: CudaLweCiphertextList::new(tables.lwe_size().to_lwe_dimension(), count, modulus, stream),
        };
        stream.synchronize();
        batch
    }

    fn bootstrap(&mut self, device: &Device, stream: &CudaStreams) {
        let order = &self.in_order;
        // As a matrix product, the key switch is faster on every batch but one of a single ciphertext.
        let as_product = order.len() > 1;
        cuda_keyswitch_lwe_ciphertext(
            &device.key_switching,
            &self.sums,
            &mut self.switched,
            order,
            order,
            true,
            stream,
            as_product,
        );
        cuda_programmable_bootstrap_lwe_ciphertext(
            &self.switched,
            &mut self.samples,
            &device.test_vectors,
            &self.test_vectors,
            order,
            order,
            &device.bootstrapping,
            stream,
        );
        stream.synchronize();
    }
}

pub struct Gpus {
    devices: Vec<Device>,
    layout: Layout,
}

impl Gpus {
    pub fn new(keys: &PublicKeys, tables: &Tables) -> Result<Self> {
        let layout = Layout::gpus(get_number_of_gpus() as usize);
        ensure!(layout.devices > 0, "no GPU is visible");
        let upload = |index: usize| {
            let new_stream = |_| CudaStreams::new_single_gpu(GpuIndex::new(index as u32));
            let streams: Vec<_> = (0..layout.streams).map(new_stream).collect();
            let device = Device {
                key_switching: CudaLweKeyswitchKey::from_lwe_keyswitch_key(&keys.key_switching, &streams[0]),
                bootstrapping: CudaLweBootstrapKey::from_lwe_bootstrap_key(&keys.bootstrapping, None, &streams[0]),
                test_vectors: CudaGlweCiphertextList::from_glwe_ciphertext_list(&tables.test_vectors, &streams[0]),
                streams,
            };
            device.streams[0].synchronize();
            device
        };
        // A circuit with no bootstrap has no test vector, and the library cannot upload an empty list.
        let needed = if tables.test_vectors.as_ref().is_empty() { 0 } else { layout.devices };
        Ok(Self { devices: (0..needed).map(upload).collect(), layout })
    }
}

impl Engine for Gpus {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn rotate(&self, worker: Worker, tables: &Tables, indices: &[usize], sums: &[u64]) -> Vec<Ciphertext> {
        assert!(!indices.iter().any(|&index| tables.is_shared(index)), "a GPU takes one table for each rotation");
        let device = &self.devices[worker.device];
        let stream = &device.streams[worker.stream];
        let test_vectors: Vec<_> = indices.iter().map(|&index| tables.test_vector(index) as u64).collect();
        let mut batch = Batch::upload(tables, &test_vectors, sums, stream);
        batch.bootstrap(device, stream);
        let samples = batch.samples.to_lwe_ciphertext_list(stream);
        samples.iter().zip(indices).map(|(sample, &index)| tables.finish(index, sample.as_ref().to_vec())).collect()
    }

    fn raw_rate(&self, tables: &Tables, _: usize, sum: &[u64]) -> f64 {
        let rate = |device: &Device| {
            let stream = &device.streams[0];
            let mut batch = Batch::upload(tables, &[0; RAW_BATCH], &sum.repeat(RAW_BATCH), stream);
            let timed = |_| {
                let start = Instant::now();
                batch.bootstrap(device, stream);
                RAW_BATCH as f64 / start.elapsed().as_secs_f64()
            };
            (0..5).map(timed).fold(0.0, f64::max)
        };
        self.devices.iter().map(rate).sum()
    }
}

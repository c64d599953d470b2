//! The error codes are those that .NET 8 and 10 printed for these variables.

use gctest_settings::why_not_started;

#[test]
fn each_failed_start_has_its_own_cause() {
    for (variables, code, out_of_memory, words) in [
        ("GCLargePages=1", "0x8013200E", false, "needs a heap limit"),
        (
            "GCLargePages=1 GCHeapHardLimit=10000000",
            "0x8007000E",
            false,
            "huge pages",
        ),
        (
            "GCHeapHardLimitSOH=10000000",
            "0x8013200D",
            false,
            "all together",
        ),
        (
            "GCHeapAffinitizeRanges=40",
            "0x8013200A",
            false,
            "none of those CPUs",
        ),
        (
            "GCHeapAffinitizeRanges=a",
            "0x8013200B",
            false,
            "CPU numbers",
        ),
        ("GCName=nope.so", "0x8007007E", false, "name=nope.so"),
        ("GCRegionSize=180000", "0x8007000E", false, "power of two"),
        ("GCRegionSize=80000000", "0x8013200F", false, "2 GiB"),
        (
            "GCRegionSize=400000 GCRegionRange=4000000",
            "0x8007000E",
            false,
            "76.0 MiB",
        ),
        (
            "GCDGen0GrowthMinFactor=FFFF",
            "0x80004005",
            false,
            "least factor",
        ),
        (
            "GCHeapHardLimit=100000",
            "0x8007000E",
            true,
            "heaphardlimit=1MiB",
        ),
        (
            "GCHeapHardLimit=512MB",
            "0x8007000E",
            true,
            "heaphardlimit=1298",
        ),
    ] {
        let pairs = variables
            .split(' ')
            .map(|pair| pair.split_once('=').unwrap());
        let pairs = pairs.map(|(name, value)| (format!("DOTNET_{name}"), value.into()));
        let said = format!("Failed to create CoreCLR, HRESULT: {code}");
        let failure = why_not_started(&pairs.collect(), &said).unwrap();
        assert!(
            failure.out_of_memory == out_of_memory && failure.cause.contains(words),
            "{variables}: {failure:?}"
        );
    }
    assert_eq!(
        why_not_started(
            &Default::default(),
            "Failed to create CoreCLR, HRESULT: 0x80004005"
        ),
        None
    );
}

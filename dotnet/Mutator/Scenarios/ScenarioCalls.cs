using System;
using GcTest.Interop;
using GcTest.Probes;

namespace GcTest.Scenarios;

/// <summary>Every scenario's calls, behind one callback.</summary>
internal static class ScenarioCalls
{
    private static readonly (string Name, Action<Call> Body)[] All =
    [
        .. Handles.Calls,
        .. Pinning.Calls,
        .. Safepoint.Calls,
        ("runtime.give_back_memory", static _ => GcProbes.GiveBackMemory()),
    ];

    private static readonly ScenarioCall Dispatch = (number, words, count) =>
        Callback.Guard(new Call(words, count), All[number].Body);

    public static void Register(ulong runtime)
    {
        for (uint number = 0; number < All.Length; number++)
        {
            Library.Check(Native.gctest_runtime_add_call(runtime, All[number].Name, Dispatch, number));
        }
    }
}

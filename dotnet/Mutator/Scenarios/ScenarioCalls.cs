using System;
using GcTest.Interop;
using GcTest.Probes;
using GcTest.Trees;

namespace GcTest.Scenarios;

/// <summary>The runtime's calls and every scenario's, behind one callback.</summary>
internal static class ScenarioCalls
{
    private static readonly (string Name, Action<Call> Body)[] All =
    [
        .. GcProbes.Calls,
        .. TreeCalls.Calls,
        .. Handles.Calls,
        .. Pinning.Calls,
        .. Safepoint.Calls,
    ];

    public static readonly ManagedCall Dispatch = (number, words, count) =>
        Callback.Guard(new Call(words, count), All[number].Body);

    public static string Names => string.Join(' ', Array.ConvertAll(All, static call => call.Name));
}

using System;
using GcTest.Interop;
using GcTest.Probes;
using GcTest.Scenarios;

namespace GcTest;

/// <summary>This process's runtime, as a handle that the library runs scenarios on.</summary>
/// <remarks>The callback lives in a static field, so it is not collected while Rust may still call it.</remarks>
public sealed class ManagedRuntime : IDisposable
{
    /// <summary>Call <see cref="Library.Load"/> first.</summary>
    /// <param name="observed">Whether the process does its own work, which no probe may then pause.</param>
    public ManagedRuntime(bool observed = false)
    {
        GcProbes.Observed = observed;
        Library.Check(Native.gctest_runtime_create(ScenarioCalls.Names, ScenarioCalls.Dispatch, out ulong handle));
        Handle = handle;
        GcListener.Runtime = handle;
        RuntimeFacts.Describe(handle);
    }

    public ulong Handle { get; }

    public void Dispose() => _ = Native.gctest_runtime_free(Handle);
}

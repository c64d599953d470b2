using System;
using System.Runtime.CompilerServices;
using GcTest.Interop;

namespace GcTest;

/// <summary>Where Rust calls in. An exception that left a callback would end the process.</summary>
internal static class Callback
{
    /// <summary>
    /// AggressiveOptimization, which netstandard2.1 does not name. The method is compiled fully at its
    /// first call, and not again in the middle of a measurement, as it would be if a caller inlined it.
    /// </summary>
    public const MethodImplOptions Optimised = (MethodImplOptions)512 | MethodImplOptions.NoInlining;

    /// <summary>Runs <paramref name="work"/>. Pass a static lambda, so that the call allocates nothing.</summary>
    public static Status Guard<TState>(TState state, Action<TState> work)
    {
        try
        {
            work(state);
            return Status.Ok;
        }
        catch (Exception error)
        {
            return Report(error);
        }
    }

    private static Status Report(Exception error)
    {
        try
        {
            if (error.GetBaseException() is not OutOfMemoryException)
            {
                _ = Native.gctest_set_error($"{error.GetType().Name}: {error.Message}");
                return Status.Failed;
            }
        }
        catch (OutOfMemoryException)
        {
            // There is no room even for the message.
        }

        return Status.OutOfMemory;
    }
}

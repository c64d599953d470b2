using System;
using System.Runtime.CompilerServices;

namespace GcTest.Scenarios;

/// <summary>Objects that exist before handles to them do, and the dependent handles on them.</summary>
internal static class HandleTargets
{
    /// <summary>A table's storage is finalized twice, and keeps the storage that it outgrew alive until then.</summary>
    private const int FinalizerRounds = 3;

    private static ConditionalWeakTable<object, object>? _dependents;

    /// <summary>Boxed integers, since .NET Core 3.1 pins only blittable objects.</summary>
    public static object[] All { get; private set; } = [];

    public static void Make(int count)
    {
        All = new object[count];
        for (int i = 0; i < count; i++)
        {
            All[i] = i;
        }
    }

    public static void AddDependents(int first, int end)
    {
        _dependents ??= new ConditionalWeakTable<object, object>();
        for (int i = first; i < end; i++)
        {
            _dependents.Add(All[i], new object());
        }
    }

    public static void Drop()
    {
        bool hadDependents = Forget();
        for (int round = 0; hadDependents && round < FinalizerRounds; round++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    // Not inlined, so that no temporary of the caller keeps the table alive.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static bool Forget()
    {
        bool hadDependents = _dependents is not null;
        (All, _dependents) = ([], null);
        return hadDependents;
    }
}

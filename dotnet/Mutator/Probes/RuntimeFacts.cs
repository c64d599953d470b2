using System;
using System.Collections.Generic;
using System.Globalization;
using System.Reflection;
using System.Runtime;
using System.Runtime.InteropServices;
using GcTest.Interop;

namespace GcTest.Probes;

/// <summary>Tells the library which runtime this is, and how its collector is set up.</summary>
internal static class RuntimeFacts
{
    public static void Describe(ulong runtime)
    {
        // .NET Core 3 fills in its memory limits only at a collection.
        if (Environment.Version.Major < 5 && GC.CollectionCount(0) == 0)
        {
            GC.Collect(0);
        }

        State(runtime, "description", Description());
        State(runtime, "version", Environment.Version);
        State(runtime, "server_gc", GCSettings.IsServerGC);
        State(runtime, "latency_mode", GCSettings.LatencyMode);
        State(runtime, "available_memory_bytes", MemoryInfo.Instance.Read("TotalAvailableMemoryBytes"));
        State(runtime, "high_memory_load_bytes", MemoryInfo.Instance.Read("HighMemoryLoadThresholdBytes"));
        if (Bind.Static<Func<IReadOnlyDictionary<string, object>>>(typeof(GC), "GetConfigurationVariables") is { } read)
        {
            foreach (KeyValuePair<string, object> variable in read())
            {
                State(runtime, "gc_configuration." + variable.Key, variable.Value);
            }
        }

        State(runtime, "tiered_compilation", AppContext.GetData("System.Runtime.TieredCompilation") ?? true);
        State(runtime, "assembly", typeof(RuntimeFacts).Assembly.GetName().Name);
    }

    /// <summary>On .NET 6 to 8, FrameworkDescription wakes the shared ArrayPool, which then allocates after every gen2 collection.</summary>
    private static string Description() => Environment.Version.Major is < 6 or > 8
        ? RuntimeInformation.FrameworkDescription
        : ".NET " + typeof(object).Assembly.GetCustomAttribute<AssemblyInformationalVersionAttribute>().InformationalVersion.Split('+')[0];

    private static void State(ulong runtime, string key, object value)
    {
        string text = value is bool flag ? (flag ? "true" : "false") : Convert.ToString(value, CultureInfo.InvariantCulture);
        Library.Check(Native.gctest_runtime_describe(runtime, key, text));
    }
}

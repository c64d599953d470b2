using System;
using System.Buffers;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace GcTest.Planted;

/// <summary>Each fault is what it adds to a request. Cured, it follows the advice of `gctest explain`.</summary>
internal static class Faults
{
    private const int ImageBytes = 400_000_000;

    private static object? _latest;

    /// <summary>A process cannot exit while its finalizer thread is stuck.</summary>
    public static ManualResetEventSlim Finished { get; } = new();

    public static Action<int> Plant(string mode, bool cured) => mode switch
    {
        // The faults of `small_budget` and `uncollected` are settings.
        "healthy" or "small_budget" => Every(0, () => { }),
        "uncollected" => Every(250, () => Thread.Sleep(1)),
        "induced" => Induced(cured),
        "large_objects" => LargeObjects(cured),
        "survival" => Survival(cured),
        "old_to_young" => OldToYoung(cured),
        "pinning" => Pinning(cured),
        "finalizers" => Finalizers(cured),
        "handles" => Handles(),
        "stacks" => Stacks(),
        "growth" => Growth(),
        "memory_pressure" => MemoryPressure(),
        "slow_suspension" => SlowSuspension(),
        "background_wait" => BackgroundWait(),
        "lines" => new Lines().Serve,
        "exports" => Keeping(Catalogue(100_000), Every(5, () => _latest = new byte[2_000_000])),
        "churn" => Habits.Churn,
        "idle" => _ => Thread.Sleep(Timeout.Infinite),
        "farewell" => Habits.AllocateAtExit(),
        "no_gc" => Habits.EndWithoutCollections,
        "lingering" => Habits.Linger(),
        "hooks" => Habits.ShowHooksOfAChild(),
        "native_growth" => NativeGrowth(cured),
        "blocked_finalizer" => BlockedFinalizer(cured),
        "added_pressure" => AddedPressure(cured),
        "sync_blocks" => SyncBlocks(cured),
        "unexplained" => Unexplained(cured),
        _ => throw new ArgumentException($"no mode is named {mode}", nameof(mode)),
    };

    private static Action<int> Every(int requests, Action act) => request =>
    {
        if (requests > 0 && request % requests == 0)
        {
            act();
        }
    };

    private static Order[] Catalogue(int orders) => [.. Enumerable.Range(0, orders).Select(id => new Order(id, 16))];

    private static Action<int> Keeping(object kept, Action<int> fault) => request =>
    {
        fault(request);
        GC.KeepAlive(kept);
    };

    private static Action<int> Induced(bool cured) => Keeping(Catalogue(100_000), Every(cured ? 0 : 20_000, GC.Collect));

    private static Action<int> LargeObjects(bool cured) => Keeping(Catalogue(20_000), Every(200, () =>
    {
        byte[] buffer = cured ? ArrayPool<byte>.Shared.Rent(300_000) : new byte[300_000];
        _latest = buffer;
        if (cured)
        {
            ArrayPool<byte>.Shared.Return(buffer);
        }
    }));

    /// <summary>A cache whose entries live long enough to be promoted, and are then replaced.</summary>
    private static Action<int> Survival(bool cured)
    {
        var cache = new Order?[40_000];
        return request =>
        {
            ref Order? entry = ref cache[request % cache.Length];
            if (cured && entry is not null)
            {
                entry.Sum = request;
            }
            else
            {
                entry = new Order(request, 600) { Next = new Order(request, 200) };
            }
        };
    }

    /// <summary>Each request leaves a pointer to the latest young object somewhere in a large old graph.</summary>
    private static Action<int> OldToYoung(bool cured)
    {
        Order[] catalogue = Catalogue(500_000);
        Order? latest = null;
        var random = new Random(1);
        return request =>
        {
            latest = request % 64 == 0 ? new Order(request, 0) : latest;
            for (int link = 0; link < 6; link++)
            {
                Order old = catalogue[random.Next(catalogue.Length)];
                (old.Sum, old.Next) = (request, cured ? null : latest);
            }
        };
    }

    /// <summary>Buffers stay pinned while their I/O is pending.</summary>
    private static Action<int> Pinning(bool cured)
    {
        var pending = new GCHandle[3000];
        int next = 0;
        return Every(10, () =>
        {
            ref GCHandle pin = ref pending[next++ % pending.Length];
            if (pin.IsAllocated && !cured)
            {
                pin.Free();
            }

            pin = pin.IsAllocated ? pin : GCHandle.Alloc(new byte[256], GCHandleType.Pinned);
        });
    }

    private static Action<int> Finalizers(bool cured) => _ =>
    {
        var resource = new Resource();
        _latest = resource;
        if (cured)
        {
            resource.Dispose();
        }
    };

    /// <summary>Weak references to short-lived objects, in handles that are never freed.</summary>
    private static Action<int> Handles()
    {
        GCHandle[] watched = [.. Enumerable.Range(0, 400_000).Select(_ => GCHandle.Alloc(null, GCHandleType.Weak))];
        var random = new Random(1);
        return request => watched[random.Next(watched.Length)].Target = new Order(request, 0);
    }

    private static Action<int> Stacks()
    {
        using var parked = new CountdownEvent(100);
        for (int thread = 0; thread < parked.InitialCount; thread++)
        {
            new Thread(() => Descend(200, parked)) { IsBackground = true }.Start();
        }

        parked.Wait();
        return Every(0, () => { });
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Descend(int depth, CountdownEvent parked)
    {
        object local = new();
        if (depth == 0)
        {
            parked.Signal();
            Thread.Sleep(Timeout.Infinite);
        }

        Descend(depth - 1, parked);
        GC.KeepAlive(local);
    }

    private static Action<int> Growth()
    {
        var log = new LinkedList<Order>();
        return Every(5, () => log.AddLast(new Order(0, 600)));
    }

    /// <summary>About 50 MB stays alive. The fault is a heap limit not far above that.</summary>
    private static Action<int> MemoryPressure()
    {
        Order[] sessions = [.. Enumerable.Range(0, 50_000).Select(id => new Order(id, 900))];
        var random = new Random(1);
        return Every(10, () => sessions[random.Next(sessions.Length)] = new Order(0, 900));
    }

    /// <summary>A thread does long steps in which the runtime cannot stop it.</summary>
    private static Action<int> SlowSuspension()
    {
        new Thread(Environment.Version.Major < 5 ? CopyImages : ClearImages) { IsBackground = true }.Start();
        return Every(0, () => { });
    }

    /// <summary>Later runtimes let a collection begin during a large copy.</summary>
    private static void CopyImages()
    {
        Array image = new byte[ImageBytes];
        while (true)
        {
            Array.Copy(image, 0, image, 1, image.Length - 1);
        }
    }

    private static void ClearImages()
    {
        nint image = Marshal.AllocHGlobal(ImageBytes);
        while (true)
        {
            Fill(image, 0, ImageBytes);
        }
    }

    [DllImport("libc", EntryPoint = "memset")]
    [DefaultDllImportSearchPaths(DllImportSearchPath.SafeDirectories)]
    [SuppressGCTransition]
    private static extern void Fill(nint start, int value, nint count);

    /// <summary>A large heap makes background collections long, and bursts of large arrays must wait for them.</summary>
    private static Action<int> BackgroundWait() => Keeping(Catalogue(2_000_000), Every(20_000, () =>
    {
        for (int frame = 0; frame < 12; frame++)
        {
            _latest = new byte[40_000_000];
        }
    }));

    private static unsafe Action<int> NativeGrowth(bool cured) => Every(25, () =>
    {
        nint block = Marshal.AllocHGlobal(60_000);
        new Span<byte>((void*)block, 60_000).Fill(1);
        Marshal.FreeHGlobal(cured ? block : 0);
        Thread.Sleep(2);
    });

    private static Action<int> BlockedFinalizer(bool cured)
    {
        _latest = cured ? null : new Stuck();
        return Every(100, () =>
        {
            for (int made = 0; made < 30; made++)
            {
                _latest = new Resource();
            }

            Thread.Sleep(2);
        });
    }

    private static Action<int> AddedPressure(bool cured) => Keeping(Catalogue(300_000), Every(20, () =>
    {
        if (!cured)
        {
            GC.AddMemoryPressure(1 << 20);
            GC.RemoveMemoryPressure(1 << 20);
        }

        Thread.Sleep(1);
    }));

    /// <summary>An object's header has room for a lock or for a hash code. Both need a sync block.</summary>
    private static Action<int> SyncBlocks(bool cured) => _ =>
    {
        for (int made = 0; made < 4; made++)
        {
            object key = _latest = new();
            lock (cured ? typeof(Faults) : key)
            {
                GC.KeepAlive(key.GetHashCode() == 0 ? key : null);
            }
        }
    };

    /// <summary>Each value of a weak table is the next key, so marking takes hundreds of passes over a few handles.</summary>
    private static Action<int> Unexplained(bool cured) => Every(3000, () =>
    {
        var (table, random) = (new ConditionalWeakTable<object, object>(), new Random(1));
        // A pass takes far longer from .NET 7.
        object[] keys = [.. Enumerable.Range(0, Environment.Version.Major < 7 ? 1500 : 450).Select(_ => new object())];
        foreach (int place in Enumerable.Range(1, keys.Length - 1).OrderBy(_ => random.Next()))
        {
            table.Add(keys[place - 1], cured ? string.Empty : keys[place]);
        }

        _latest = (table, keys[0]);
    });

    private sealed class Stuck
    {
        ~Stuck() => Finished.Wait();
    }

    private sealed class Resource : IDisposable
    {
        private readonly byte[] _state = new byte[64];

        ~Resource() => _state[0] = 1;

        public void Dispose() => GC.SuppressFinalize(this);
    }
}

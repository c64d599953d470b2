using System;

namespace GcTest;

/// <summary>Reaches methods that the runtime may have but netstandard2.1 does not declare.</summary>
internal static class Bind
{
    /// <summary>The static method as a delegate, or null if this runtime lacks it.</summary>
    public static TDelegate? Static<TDelegate>(Type type, string name, params Type[] parameters)
        where TDelegate : Delegate =>
        (TDelegate?)type.GetMethod(name, parameters)?.CreateDelegate(typeof(TDelegate));
}

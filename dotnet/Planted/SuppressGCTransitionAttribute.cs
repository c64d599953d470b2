namespace System.Runtime.InteropServices;

/// <summary>The runtime knows it by name from .NET 5. The framework that this builds against lacks it.</summary>
[AttributeUsage(AttributeTargets.Method)]
internal sealed class SuppressGCTransitionAttribute : Attribute;

using System;
using System.Linq;
using System.Reflection;

namespace ApiListing;

/// <summary>Writes types and members in the notation of tizen-api.tsv.</summary>
internal static class Rows
{
    public const BindingFlags AllDeclared =
        BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

    /// <summary>Null for what an app cannot see. An accessor gives its property's or event's row.</summary>
    public static string? Of(MemberInfo member)
    {
        Type owner = member as Type ?? member.DeclaringType;
        owner = owner.IsGenericType ? owner.GetGenericTypeDefinition() : owner;
        string? description = typeof(Delegate).IsAssignableFrom(owner) ? DescribeDelegate(owner) : Describe(member);
        return description is null ? null : $"{owner.Assembly.GetName().Name}\t{Name(owner)}\t{description}";
    }

    private static string DescribeDelegate(Type type)
    {
        MethodInfo invoke = type.GetMethod("Invoke");
        return $"delegate\t{Name(invoke.ReturnType)} {type.Name.Split('`')[0]}({Parameters(invoke)})";
    }

    private static string? Describe(MemberInfo member) => member switch
    {
        Type { IsEnum: true } type => $"enum\t{type.Name} : {Name(type.GetEnumUnderlyingType())}",
        Type { IsValueType: true } type => $"struct\t{type.Name}",
        Type type => $"class\t{(type.IsAbstract ? type.IsSealed ? "static " : "abstract " : "")}{type.Name} : {Name(type.BaseType)}",
        FieldInfo { IsPublic: true, IsLiteral: true } value => $"value\t{value.Name} = {value.GetRawConstantValue()}",
        FieldInfo { IsPublic: true, IsSpecialName: false } field => $"field\t{Name(field.FieldType)} {field.Name}",
        MethodBase method when !IsVisible(method) => null,
        ConstructorInfo constructor => $"ctor\t{Modifiers(constructor)}{constructor.DeclaringType.Name}({Parameters(constructor)})",
        MethodInfo { IsSpecialName: true } accessor => DescribeOwnerOf(accessor),
        MethodInfo method => $"method\t{Modifiers(method)}{Name(method.ReturnType)} {method.Name}{Arguments(method.GetGenericArguments())}({Parameters(method)})",
        _ => null,
    };

    private static string DescribeOwnerOf(MethodInfo accessor)
    {
        string name = accessor.Name.Split('_', 2)[1];
        return accessor.DeclaringType.GetMember(name, MemberTypes.Property | MemberTypes.Event, AllDeclared).Single() switch
        {
            PropertyInfo property =>
                $"property\t{Modifiers(accessor)}{Name(property.PropertyType)} {name} {{ {(IsVisible(property.GetMethod) ? "get; " : "")}{(IsVisible(property.SetMethod) ? "set; " : "")}}}",
            var other => $"event\t{Modifiers(accessor)}{Name(((EventInfo)other).EventHandlerType)} {name}",
        };
    }

    private static bool IsVisible(MethodBase? method) => method is { IsPublic: true } or { IsFamily: true };

    private static string Modifiers(MethodBase method) => (method.IsFamily ? "protected " : "") + method switch
    {
        { IsStatic: true } => "static ",
        { IsAbstract: true } => "abstract ",
        MethodInfo known when known.GetBaseDefinition() != known => "override ",
        { IsVirtual: true, IsFinal: false } => "virtual ",
        _ => "",
    };

    private static string Parameters(MethodBase method) => string.Join(", ", method.GetParameters().Select(parameter =>
    {
        string passing = parameter.IsOut ? "out " : parameter.ParameterType.IsByRef ? "ref " : "";
        string fallback = !parameter.HasDefaultValue ? "" : parameter.DefaultValue is string text ? $" = \"{text}\"" : $" = {parameter.DefaultValue ?? "null"}";
        return $"{passing}{Name(parameter.ParameterType)} {parameter.Name}{fallback}";
    }));

    private static string Arguments(Type[] types) => types.Length == 0 ? "" : $"<{string.Join(", ", types.Select(Name))}>";

    private static string Name(Type type) => type switch
    {
        { IsByRef: true } => Name(type.GetElementType()),
        { IsArray: true } => $"{Name(type.GetElementType())}[]",
        { IsGenericParameter: true } => type.Name,
        { IsGenericType: true } => $"{type.Namespace}.{type.Name.Split('`')[0]}{Arguments(type.GetGenericArguments())}",
        _ => type.FullName switch
        {
            "System.Void" => "void",
            "System.Object" => "object",
            "System.String" => "string",
            "System.Boolean" => "bool",
            "System.Int32" => "int",
            "System.UInt32" => "uint",
            "System.Single" => "float",
            var name => name.Replace('+', '.'),
        },
    };
}
